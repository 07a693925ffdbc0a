"""Files as people save them give the same findings, and fixes that keep every other byte."""

import unittest

from support import castlint, findings, project

BEFORE_AND_AFTER = {
    "a b é.py": (
        "import torch\nif 1:\n    x = torch.LongTensor([1])  # é\n",
        "torch.LongTensor([1])",
        "torch.tensor([1], dtype=torch.long)",
    ),
    "ds.json": (
        '{\n    "name": "é",\n    "train_batch_size": 1,\n    "communication_data_type": "float16"\n}\n',
        "float16",
        "fp16",
    ),
    "ds.yaml": ("name: é\ntrain_batch_size: 1\ncommunication_data_type: float16\n", "float16", "fp16"),
}
PINS = {
    "requirements.txt": "torch=={}  # é\nnumpy\n",
    "environment.yml": "# é\ndependencies:\n- pytorch={}\n",
    "pyproject.toml": '# é\n[project]\ndependencies = [\n    "torch=={}",\n]\n',
    "setup.cfg": "# é\n[options]\ninstall_requires =\n    torch=={}\n",
    "uv.lock": '# é\n[[package]]\nname = "torch"\nversion = "{}"\n',
}
WAYS = {
    "plain": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "latin-1": lambda text: text.encode("latin-1"),
    "gbk": lambda text: text.replace("é", "汉").encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}


class SavedFiles(unittest.TestCase):
    def test_sources_and_configs(self):
        for name, (text, old, new) in BEFORE_AND_AFTER.items():
            for way, save in WAYS.items():
                if name.endswith(".py") and way.startswith("utf-16"):
                    continue  # Python refuses it too
                header = f"# coding: {way}\n" if name.endswith(".py") and way in ("latin-1", "gbk") else ""
                with self.subTest(name=name, way=way), project({name: save(header + text)}) as root:
                    row = (header + text).partition(old)[0].count("\n") + 1
                    self.assertEqual([one["location"]["row"] for one in findings(root)], [row])
                    castlint(root, "check", "--fix", "--unsafe-fixes", "--validate", "off")
                    self.assertEqual((root / name).read_bytes(), save(header + text.replace(old, new)))

    def test_a_baseline_accepts_a_finding_whatever_its_bytes(self):
        text = 'train_batch_size: 1\ncommunication_data_type: "é"\n'
        for way, save in WAYS.items():
            with self.subTest(way=way), project({"ds.yaml": save(text)}) as root:
                self.assertEqual(len(findings(root)), 1)
                castlint(root, "check", "--write-baseline")
                self.assertEqual(findings(root), [])

    def test_pins(self):
        source = "import torch\nscaler = torch.cuda.amp.GradScaler()\n"
        for name, text in PINS.items():
            for way, save in WAYS.items():
                for release, codes in [("2.1.0", []), ("2.4.0", ["CL106"])]:
                    files = {name: save(text.format(release)), "a.py": source}
                    with self.subTest(name=name, way=way), project(files) as root:
                        self.assertEqual([one["code"] for one in findings(root)], codes)

    def test_settings(self):
        for way, save in WAYS.items():
            files = {
                "pyproject.toml": save('# é\n[tool.castlint]\n    ignore = ["CL101"]\n'),
                "a.py": BEFORE_AND_AFTER["a b é.py"][0],
            }
            with self.subTest(way=way), project(files) as root:
                self.assertEqual(findings(root), [])
