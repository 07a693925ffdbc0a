import json
import unittest

from support import castlint, commit, findings, project

FAULT = "x = torch.LongTensor([1])  # é"
FIXED = 'x = torch.tensor([1], dtype=torch.long, device="cpu")  # é'
MAGICS = """%matplotlib inline
!pip install torch \\
    numpy
files = !ls
torch.ones?
pip install tqdm
if files:
    %time y = 1
z = (3
     % 2)
"""


def notebook(*sources, as_list=True, language="python", **layout):
    cells = [{"cell_type": "markdown", "source": [FAULT]}]
    cells += [
        {"cell_type": "code", "outputs": [{"text": [FAULT]}], "source": text.splitlines(True) if as_list else text}
        for text in sources
    ]
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": language}}, "nbformat": 4}, **layout)


class Notebooks(unittest.TestCase):
    def test_findings_are_by_cell_and_magics_are_tolerated(self):
        with project(
            {
                "a.ipynb": notebook(
                    "import torch", "", f"%%bash\necho '\n{FAULT}", MAGICS + FAULT, f"%%time\n{FAULT}", indent=1
                )
            }
        ) as root:
            self.assertEqual([(one["cell"], one["location"]["row"]) for one in findings(root)], [(5, 11), (6, 2)])
            result = castlint(root, "check", "--output-format", "concise")
            self.assertEqual((result.stdout[:23], result.stderr), ("a.ipynb:cell 5:11:5: CL", ""))
            stored = (root / "a.ipynb").read_text().splitlines()[findings(root)[1]["file_row"] - 1]
            self.assertEqual(stored, f"    {json.dumps(FAULT)}")

    def test_a_fix_changes_only_its_own_source(self):
        for layout in ({"indent": 1}, {"indent": "\t", "ensure_ascii": False}, {}, {"as_list": False}):
            for newline in ("\n", "\r\n"):
                before, after = (
                    notebook("import torch\n", MAGICS + line, **layout).replace("\n", newline)
                    for line in (FAULT, FIXED)
                )
                with self.subTest(**layout), project({"a.ipynb": before}) as root:
                    castlint(root, "check", "--fix", "--validate", "off")
                    self.assertEqual((root / "a.ipynb").read_bytes().decode(), after)

    def test_imports_come_and_go_but_stay_for_a_magic(self):
        for magic, imports in (
            ("%ls", "import torch"),
            ("%timeit LongTensor(3)", "import torch\nfrom torch import LongTensor"),
            ("%%timeit\nLongTensor(3)", "import torch\nfrom torch import LongTensor"),
        ):
            with project(
                {"a.ipynb": notebook("from torch import LongTensor", FAULT.replace("torch.", ""), magic, indent=1)}
            ) as root:
                castlint(root, "check", "--fix", "--validate", "off")
                self.assertEqual((root / "a.ipynb").read_text(), notebook(imports, FIXED, magic, indent=1))

    def test_an_unknown_cell_magic_may_use_and_bind_an_imported_class(self):
        before = notebook("from torch import LongTensor", "%%wandb\nLongTensor(3)", "LongTensor([1])")
        with project({"a.ipynb": before}) as root:
            castlint(root, "check", "--fix", "--validate", "off")
            self.assertEqual((root / "a.ipynb").read_text(), before)
            castlint(root, "check", "--fix", "--unsafe-fixes", "--validate", "off")
            self.assertIn("torch.tensor([1]", (root / "a.ipynb").read_text())
            self.assertIn("from torch import LongTensor", (root / "a.ipynb").read_text())

    def test_what_a_magic_may_read_or_bind_is_unknown(self):
        sized = "print(torch.FloatTensor(n))"
        for first, magic, fixed in (
            ("n = [1]", "%%time\nn = 3", True),
            ("n = 3", "%matplotlib inline\n!ls $n\n%timeit n = [1]", True),
            ("n = 3", "%time m = len([1])", True),
            ("n = 3", "%%bash\nn=1", True),
            ("n = [1]", "%%timeit\nn = 3", False),
            ("n = 3", "%%capture n\npass", False),
            ("n = 3", "%%bash --out n\nls", False),
            ("n = 3", "%%memit\nn = [1]", False),
            ("n = 3", "%run settings.py", False),
            ("n = 3", "%store -r", False),
            ("n = 3", "%time for n in [[1]]: pass", False),
        ):
            with self.subTest(magic), project({"a.ipynb": notebook(f"import torch\n{first}", magic, sized)}) as root:
                self.assertEqual(castlint(root, "check", "--fix", "--validate", "off").stderr, "")
                cells = ["".join(cell["source"]) for cell in json.loads((root / "a.ipynb").read_text())["cells"]]
                self.assertEqual((cells[2], "torch.empty(n" in cells[3]), (magic, fixed))

    def test_a_script_that_a_notebook_runs_keeps_the_names_that_it_uses(self):
        script = "import torch\nfrom torch.autograd import Variable\n\nx = Variable(torch.ones(1))\n"
        for magic, kept in (("%run setup_data.py", True), ("%run other.py", False)):
            with project({"setup_data.py": script, "a.ipynb": notebook(magic, "Variable")}) as root:
                castlint(root, "check", "--fix", "--validate", "off")
                self.assertEqual("import Variable" in (root / "setup_data.py").read_text(), kept)

    def test_changed_lines_are_those_of_the_json(self):
        with project({"a.ipynb": notebook("import torch", FAULT, indent=1)}) as root:
            commit(root)
            (root / "a.ipynb").write_text(notebook("import torch", FAULT, "y" + FAULT, indent=1))
            self.assertEqual([one["cell"] for one in findings(root, "--changed-since", "HEAD")], [4])

    def test_other_languages_are_silent_and_broken_files_are_named(self):
        files = {
            "r.ipynb": notebook("x <- 1", language="R"),
            "cut.ipynb": '{\n"cells": [',
            "old.ipynb": '{"worksheets": []}',
            "odd.ipynb": '{"cells": [1, {"source": 2}]}',
        }
        with project(files) as root:
            errors = castlint(root, "check").stderr.splitlines()
        self.assertEqual(len(errors), 2)
        self.assertIn("cut.ipynb was not checked: it is not valid JSON at line 2", errors[0])
        self.assertIn("old.ipynb was not checked: it has no `cells`", errors[1])

    def test_outputs_and_a_cell_that_is_left_open_hide_no_other_cell(self):
        saved = json.loads(notebook("import torch", '"""notes', "f(", "ls *.pt", FAULT))
        saved["cells"][1]["outputs"] = [{"loss": [float("nan"), float("-inf")], "text": "\ud83d" + "A" * 35_000_000}]
        with project({"a.ipynb": json.dumps(saved)}) as root:
            self.assertEqual([one["cell"] for one in findings(root)], [6])
            self.assertEqual(castlint(root, "check").stderr.count("was not checked"), 2)
