"""The Action's last step, run as action.yml runs it, against a stand-in for GitHub."""

import json
import os
import re
import subprocess
import sys
import unittest

from fake_github import TOKEN, FakeGitHub
from support import CASTLINT, SOURCE, commit, git, project

OLD = "import torch\n\nold = torch.LongTensor([1])\n" + "pass\n" * 10
NEW = "new = torch.LongTensor(\n    [2]\n)\n"


class Action(unittest.TestCase):
    def setUp(self):
        self.root, self.scratch = (self.enter(project(files)) for files in ({"a.py": OLD}, {}))
        self.github = self.enter(FakeGitHub(self.root, commit(self.root)))
        self.addCleanup(self.github.shutdown)
        self.workspace = self.root

    def enter(self, context):
        self.addCleanup(context.__exit__, None, None, None)
        return context.__enter__()

    def push(self, files, event="pull_request", **inputs):
        pull = {
            "number": 7,
            "base": {"sha": self.github.base},
            "head": {"sha": commit(self.root, files), "repo": {"full_name": "fork/r"}},
        }
        (self.scratch / "event").write_text(json.dumps({"pull_request": pull}))
        (self.scratch / "summary").write_text("")
        action = (SOURCE / "action.yml").read_text()
        inputs = {
            f"INPUT_{name.upper()}": value for name, value in {"token": TOKEN, "castlint": CASTLINT, **inputs}.items()
        }
        self.assertLessEqual(set(inputs), set(re.findall(r"INPUT_\w+", action)))
        runner = {
            "API_URL": self.github.url,
            "REPOSITORY": "o/r",
            "EVENT_NAME": event,
            "ACTION_PATH": SOURCE,
            "WORKSPACE": self.workspace,
            "EVENT_PATH": self.scratch / "event",
            "STEP_SUMMARY": self.scratch / "summary",
        }
        environment = {**os.environ, **inputs, **{f"GITHUB_{name}": str(value) for name, value in runner.items()}}
        environment.update(no_proxy="127.0.0.1", PATH=f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
        command = re.findall(r"run: (.*)", action)[-1]
        result = subprocess.run(
            ["bash", "-c", command], cwd=self.workspace, env=environment, capture_output=True, text=True
        )
        self.summary = (self.scratch / "summary").read_text()
        self.assertEqual((result.stderr, self.github.violations, git(self.root, "status", "--porcelain")), ("", [], ""))
        self.assertNotIn(inputs["INPUT_TOKEN"], result.stdout + self.summary)
        self.assertTrue(all(line.startswith("::") for line in result.stdout.splitlines()))
        return result

    def test_a_new_fault_gets_one_comment_whose_suggestion_mends_it(self):
        result = self.push({"a.py": OLD + NEW}, python=sys.executable)
        self.assertEqual((result.returncode, result.stdout.count("::warning title=castlint CL101")), (1, 2))
        self.assertIn("0 errors, 2 warnings", self.summary)
        (comment,) = self.github.comments
        self.assertIn("**confirmed** on cpu", comment["body"])
        self.push({"a.py": "# moved\n" + OLD + NEW}, args=f"--changed-since {self.github.base}")
        self.assertEqual(len(self.github.reviews), 1)
        (self.root / "a.py").write_text(OLD + NEW)
        self.github.apply(comment)
        self.assertEqual(self.push({}, args=f"--changed-since {self.github.base}").returncode, 0)
        self.assertIn("new = torch.tensor(\n    [2]", (self.root / "a.py").read_text())

    def test_long_lists_are_paged_and_many_findings_are_folded(self):
        self.github.comments += [{"body": "a remark"}] * 150
        files = {f"a{number:03}.py": "pass\n" for number in range(120)}
        files["z.py"] = "import torch\n" + "x = torch.LongTensor([1])\n" * 40
        for _ in range(2):
            self.push(files)
            self.assertEqual([len(review["comments"]) for review in self.github.reviews], [30])

    def test_rate_limits_are_waited_out(self):
        self.github.limits = [("GET", 403, "reset"), ("POST", 429, "retry")]
        self.push({"a.py": OLD + NEW})
        self.assertEqual((len(self.github.reviews), self.github.limits), (1, []))

    def test_a_file_whose_diff_is_too_large_costs_no_other_comment(self):
        self.github.too_large = {"a.py"}
        for _ in range(2):
            self.push({"a.py": OLD + NEW, "b.py": OLD})
            (review,) = self.github.reviews
            self.assertEqual([comment["path"] for comment in review["comments"]], ["b.py"])
            self.assertIn("- <code>a&#46;py&#58;14</code>: CL101", review["body"])

    def test_paths_count_from_a_checkout_below_the_workspace(self):
        self.workspace = self.root.parent
        result = self.push({"a.py": OLD + NEW}, args=self.root.name)
        self.assertEqual([comment["path"] for comment in self.github.comments], ["a.py"])
        self.assertIn(",file=a.py,", result.stdout)

    def test_annotations_on_changed_lines_come_first(self):
        result = self.push({"z.py": OLD}, review="false")
        self.assertEqual((re.findall(r"file=(\w+)", result.stdout), self.github.reviews), (["z", "a"], []))

    def test_the_settings_say_what_fails_unless_the_input_does(self):
        self.assertEqual(self.push({"castlint.toml": 'fail-on = "error"\n'}).returncode, 0)
        self.assertEqual(self.push({}, fail_on="warning").returncode, 1)
        self.assertEqual(self.push({}, args="--severity CL101:error").returncode, 1)

    def test_a_release_without_a_wheel_is_built(self):
        (self.scratch / "gh").write_text("#!/bin/sh\nexit 1\n")
        (self.scratch / "gh").chmod(0o755)
        variables = {"RELEASE": "main", "REPOSITORY": "o/castlint", "GITHUB_OUTPUT": str(self.scratch / "output")}
        variables["PATH"] = f"{self.scratch}:{os.environ['PATH']}"
        subprocess.run([SOURCE / "action/install-wheel", self.scratch / "prefix"], env=variables, check=True)
        self.assertEqual((self.scratch / "output").read_text(), "missing=true\n")

    def test_a_token_that_cannot_write_leaves_annotations(self):
        self.github.read_only = True
        result = self.push({"a.py": OLD + NEW}, fail_on="error")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stdout, "(?s)::warning title=castlint CL101.*only annotations")
        self.assertIn("Bad credentials: Bearer ***", self.push({}, token="another-token").stdout)

    def test_a_fix_that_reaches_outside_the_diff_is_no_suggestion(self):
        self.github.base = commit(self.root, {"b.py": "from torch import LongTensor\n" + "pass\n" * 10})
        self.push({"b.py": (self.root / "b.py").read_text() + "x = LongTensor([1])\n"})
        self.assertIn("does not fit a suggestion", self.github.comments[0]["body"])

    def test_the_pull_request_chooses_no_program(self):
        marker = self.scratch / "ran"
        (self.root / ".venv/bin").mkdir(parents=True)
        (self.root / ".venv/bin/python3").write_text(f"#!/bin/sh\ntouch {marker}\n")
        (self.root / ".venv/bin/python3").chmod(0o755)
        files = {f"{name}.py": f"open('{marker}', 'w')\n" for name in ("json", "torch", "sitecustomize")}
        files["castlint.toml"] = 'fix = true\npython = ".venv/bin/python3"\n'
        self.assertEqual(self.push(files).returncode, 1)
        self.assertEqual(self.push({}, python=sys.executable).returncode, 1)
        self.assertIn("a pull request can change", self.push({}, python=".venv/bin/python3").stdout)
        self.assertIn("not validated", self.push({}, "pull_request_target", python=sys.executable).stdout)
        self.assertFalse(marker.exists())

    def test_text_from_the_repository_stays_text(self):
        code = 'import torch\nx = [torch.LongTensor([1]), "```"]\n'
        code += 'y = x[0].type({"<b>@all|": torch.FloatTensor}["<b>@all|"])\n'
        self.push({"<i>a,b|\n::error::x.py": code})
        self.assertIn("````suggestion", self.github.comments[0]["body"])
        self.assertNotRegex(self.summary + self.github.comments[1]["body"].split("```")[0], "<[ib]>|@all")
        self.assertEqual({line.count("|") for line in self.summary.splitlines()[4:]}, {5})
