"""The formats for other programs, each with its own column unit and escaping."""

import json
import subprocess
import unittest
from xml.etree import ElementTree

from support import castlint, project

NAME = "a b,c:%.py"
CODE = 'import torch\nT = torch.LongTensor\ns = "😀"; x = T([1])\n'


def report(output_format, code=CODE):
    with project({NAME: code}) as root:
        return castlint(root, "check", "--output-format", output_format).stdout


class Formats(unittest.TestCase):
    def test_junit(self):
        (case,) = ElementTree.fromstring(report("junit", CODE + 'x.type({"<&\x1b": T}["<&\x1b"])\n'))[0][:1]
        self.assertEqual((case.get("file"), case.get("line"), case[0].get("type")), (NAME, "3", "warning"))
        self.assertEqual(ElementTree.fromstring(report("junit", "")).get("failures"), "0")
        unread = castlint(".", "check", "--output-format", "junit", "missing.py").stdout
        self.assertEqual(ElementTree.fromstring(unread).get("failures"), "1")

    def test_bash_completes_commands_flags_and_values(self):
        script = castlint(".", "completions", "bash").stdout
        for words, wanted in (("ch", "check"), ("check --write-b", "--write-baseline"), ("check --fail-on e", "error")):
            call = (
                f'COMP_WORDS=(castlint {words}); COMP_CWORD={len(words.split())}; _castlint; echo "${{COMPREPLY[0]}}"'
            )
            self.assertEqual(subprocess.check_output(["bash", "-c", script + call], text=True), wanted + "\n")

    def test_github(self):
        (line,) = report("github").splitlines()
        self.assertIn("file=a b%2Cc%3A%25.py,line=3,endLine=3,col=14,endColumn=20::a b,c:%25.py:3:14: CL101", line)
        self.assertIn("%0A  help: ", line)
        self.assertIn("line=2,endLine=3::", report("github", "import torch\ntorch.LongTensor(\n[1])"))

    def test_sarif(self):
        (run,) = json.loads(report("sarif"))["runs"]
        (result,) = run["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((run["columnKind"], place["region"]["startColumn"]), ("utf16CodeUnits", 15))
        self.assertEqual(place["artifactLocation"]["uri"], "a%20b%2Cc%3A%25.py")
        steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
        self.assertEqual([step["location"]["physicalLocation"]["region"]["startLine"] for step in steps], [2, 3])
        for rule in run["tool"]["driver"]["rules"]:
            self.assertTrue(0 < len(rule["fullDescription"]["text"]) <= 1024 and rule["help"]["text"])

    def test_rdjson_counts_bytes_and_its_suggestion_is_the_whole_fix(self):
        code = 'import torch\ns = "😀"; x = torch.LongTensor([1])\n'
        (found,) = json.loads(report("rdjson", code))["diagnostics"]
        self.assertEqual((found["location"]["path"], found["location"]["range"]["start"]["column"]), (NAME, 17))
        (suggestion,) = found["suggestions"]
        line, ends = code.encode().splitlines()[1], suggestion["range"]
        fixed = line[: ends["start"]["column"] - 1] + suggestion["text"].encode() + line[ends["end"]["column"] - 1 :]
        self.assertEqual(fixed.decode(), 's = "😀"; x = torch.tensor([1], dtype=torch.long, device="cpu")')

    def test_gitlab_fingerprints_are_distinct_and_survive_moved_lines(self):
        twice = "import torch\n" + "x = torch.LongTensor([1])\n" * 2
        before, after = (
            [one["fingerprint"] for one in json.loads(report("gitlab", code))] for code in (twice, "\n\n" + twice)
        )
        self.assertEqual((before, len(set(before))), (after, 2))

    def test_nothing_found_is_still_a_document(self):
        self.assertEqual(json.loads(report("sarif", ""))["runs"][0]["results"], [])
        self.assertEqual((json.loads(report("gitlab", "")), report("github", "")), ([], ""))
