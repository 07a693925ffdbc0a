import unittest

from support import castlint, commit, findings, git, project

OLD = "import torch\nold = torch.LongTensor([1])\n"
NEW = "new = torch.LongTensor([2])\n"


def places(root, revision):
    found = findings(root, "--changed-since", revision)
    return [(one["filename"].removeprefix(f"{root}/"), one["location"]["row"]) for one in found]


class ChangedSince(unittest.TestCase):
    def test_committed_uncommitted_and_untracked_lines_count_and_a_rename_does_not(self):
        odd = 'a "é"\tb.py'
        with project({odd: OLD, "b c.py": OLD + "b = 1\n", "moved.py": OLD + "moved = 1\n"}) as root:
            base = commit(root)
            git(root, "mv", "moved.py", "here.py")
            commit(root, {odd: OLD + NEW})
            (root / "b c.py").write_text('s = """\n++ x\n"""\n' + OLD + "b = 1\n" + NEW)
            (root / "new.py").write_text(OLD)
            self.assertEqual(places(root, base), [(odd, 3), ("b c.py", 7), ("new.py", 2)])

    def test_a_changed_step_of_the_derivation_counts(self):
        with project({"kinds.py": "Make = list\n", "user.py": "from kinds import Make\nx = Make([1])\n"}) as root:
            commit(root)
            (root / "kinds.py").write_text("import torch\nMake = torch.LongTensor\n")
            self.assertEqual(places(root, "HEAD"), [("user.py", 2)])

    def test_a_deletion_counts_for_the_fault_that_it_causes_and_for_no_older_one(self):
        tools = "import torch\ndef project(x):\n    return torch.ones(2, 2) @ x\nold = isinstance(1, torch.int8)\n"
        cast = "x = x.float()\n"
        train = f"import torch\nimport tools\nx = torch.ones(2, 2).double()\n{cast}print(x)\ntools.project(x)\n"
        with project({"tools.py": tools, "train.py": train, "a/b.py": OLD + "isinstance(1, torch.int8)\n"}) as root:
            commit(root)
            git(root, "mv", "a", "moved")
            (root / "train.py").write_text(train.replace("print(x)\n", ""))
            self.assertEqual(places(root, "HEAD"), [])
            (root / "train.py").write_text(train.replace(cast, ""))
            self.assertEqual(places(root, "HEAD"), [("tools.py", 3)])

    def test_a_file_that_was_unreadable_before_the_change_stops_nothing(self):
        with project({"a.py": OLD + "isinstance(1, torch.int8)\n", "b.json": "\0", "c.ipynb": "{"}) as root:
            commit(root)
            (root / "b.json").write_text("{}")
            (root / "c.ipynb").unlink()
            result = castlint(root, "check", "--changed-since", "HEAD")
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_fix_leaves_old_lines_even_when_it_moves_them(self):
        old = "from torch import LongTensor\nold = LongTensor([1])\n"
        with project({"a.py": old}) as root:
            commit(root)
            (root / "a.py").write_text(old.replace("old =", "new = LongTensor([2])\nold ="))
            self.assertEqual(
                castlint(root, "check", "--changed-since", "HEAD", "--fix", "--validate", "off").returncode, 0
            )
            self.assertRegex((root / "a.py").read_text(), r"new = torch.tensor.*\nold = LongTensor")

    def test_a_missing_repository_or_revision_is_an_error(self):
        with project({"a.py": OLD}) as root:
            self.assertIn("needs a git repository", castlint(root, "check", "--changed-since", "main").stderr)
            commit(root)
            self.assertIn("no revision `--output=x`", castlint(root, "check", "--changed-since=--output=x").stderr)

    def test_lines_are_those_on_disk_under_a_clean_filter_and_converted_line_breaks(self):
        with project({".gitattributes": "*.py filter=strip text\n"}) as root:
            commit(root)
            git(root, "config", "filter.strip.clean", "sed /output/d")
            commit(root, {"a.py": "# output\n" * 5 + OLD})
            (root / "a.py").write_bytes(("# output\n" * 5 + OLD + NEW).replace("\n", "\r\n").encode())
            self.assertEqual(places(root, "HEAD"), [("a.py", 8)])

    def test_a_submodule_is_compared_with_the_commit_that_was_recorded(self):
        with project({"model.py": OLD}) as library, project({}) as root:
            commit(library)
            commit(root)
            git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
            self.assertEqual(places(root, "HEAD"), [("lib/model.py", 2)])
            base = commit(root)
            commit(root / "lib", {"model.py": OLD + NEW})
            self.assertEqual(places(root, base), [("lib/model.py", 3)])

    def test_a_shallow_clone_needs_the_fork_point_or_a_parent(self):
        with project({"a.py": OLD}) as origin, project({}) as root:
            first = commit(origin)
            second = commit(origin, {"b.py": "pass\n"})
            commit(origin, {"a.py": OLD + NEW})
            git(root, "clone", "-q", "--depth", "1", f"file://{origin}", ".")
            git(root, "fetch", "-q", "--depth", "1", "origin", first, second)
            self.assertEqual(places(root, second), [("a.py", 3)])
            self.assertIn("no merge base", castlint(root, "check", "--changed-since", first).stderr)
