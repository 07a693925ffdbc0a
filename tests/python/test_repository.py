"""What git says of a repository decides which files are checked, and which entries a baseline keeps."""

import unittest

from support import castlint, commit, git, project

OLD = "import torch\nold = torch.LongTensor([1])\n"


class Repository(unittest.TestCase):
    def test_tracked_files_are_checked_and_every_exclude_file_counts(self):
        with project({"data/tracked.py": OLD}) as root:
            commit(root)
            commit(root, {".gitignore": "data/\n", "excludes": "scratch.py\n"})
            git(root, "config", "core.excludesFile", str(root / "excludes"))
            for name in ("data/new.py", "scratch.py", "train.py"):
                (root / name).write_text(OLD)
            self.assertEqual(castlint(root, "check", "--show-files").stdout, "data/tracked.py\ntrain.py\n")

    def test_a_baseline_keeps_what_is_elsewhere_and_is_written_through_a_link(self):
        with project(
            {"a/x.py": OLD, "b/y.py": OLD, "b/z.py": OLD, "kept.json": '{"version": 1, "findings": []}'}
        ) as root:
            (root / ".castlint-baseline.json").symlink_to("kept.json")
            castlint(root, "check", "--write-baseline")
            self.assertEqual((root / "kept.json").read_text().count("CL101"), 3)
            commit(root)
            git(root, "sparse-checkout", "set", "--cone", "a")
            self.assertIn("holds 3", castlint(root, "check", "--prune-baseline").stdout)
            git(root, "sparse-checkout", "disable")
            (root / "b/z.py").unlink()
            self.assertIn("holds 3", castlint(root, "check", "--prune-baseline", "a").stdout)
            self.assertIn("holds 2", castlint(root, "check", "--prune-baseline").stdout)
