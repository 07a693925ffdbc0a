"""`castlint checkpoint`, on what PyTorch really saves."""

import argparse
import json
import os
import struct
import unittest

import torch
from support import castlint, project


def report(root, *paths):
    result = castlint(root, "checkpoint", *paths, "--output-format", "json")
    return result.returncode, json.loads(result.stdout)


def safetensors(**dtypes):
    header = {
        name: {"dtype": dtype, "shape": [2], "data_offsets": [4 * n, 4 * n + 4]}
        for n, (name, dtype) in enumerate(dtypes.items())
    }
    text = json.dumps({"__metadata__": {}, **header}).encode()
    return struct.pack("<Q", len(text)) + text + bytes(4 * len(dtypes))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


class Checkpoints(unittest.TestCase):
    def test_every_dtype_and_nesting_is_read_and_nothing_is_called(self):
        dtypes = ["bool", "uint8", "int8", "int16", "int32", "int64"]
        dtypes += ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
        for zipped in (True, False):
            names = dtypes + ["float8_e4m3fn", "uint16"] * zipped
            tensors = {name: torch.zeros(3, 2).to(getattr(torch, name))[1:] for name in names}
            with project({}) as root:
                saved = {"args": argparse.Namespace(dtype=torch.half, trap=Trap(str(root / "ran"))), "model": [tensors]}
                torch.save(saved, root / "a.pt", _use_new_zipfile_serialization=zipped)
                totals = {name: {"tensors": 1, "elements": 4, "bytes": one.nbytes} for name, one in tensors.items()}
                _, found = report(root, "a.pt")
                self.assertEqual(found["totals"], totals)
                self.assertIn({"name": "model.0.bool", "dtype": "bool"}, found["odd"])
                self.assertFalse((root / "ran").exists())

    def test_a_whole_module_has_the_names_of_its_state_dict(self):
        model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2))
        with project({}) as root:
            torch.save(model, root / "old.pt")
            self.assertEqual(report(root, "old.pt", "old.pt")[0], 0)
            torch.save(model.half().state_dict(), root / "new.pt")
            status, found = report(root, "old.pt", "new.pt")
            self.assertEqual((status, len(found["changed"])), (1, 8))
            self.assertIn({"name": "0.weight", "before": "float32", "after": "float16"}, found["changed"])
            self.assertIn(
                "float32 -> float16:\n  *.bias (3 tensors)", castlint(root, "checkpoint", "old.pt", "new.pt").stdout
            )

    def test_new_dtypes_under_new_names_are_named(self):
        index = json.dumps({"weight_map": {"w": "1.safetensors", "bias": "2.safetensors", "mask": "2.safetensors"}})
        files = {"new/model.safetensors.index.json": index, "new/1.safetensors": safetensors(w="F16")}
        files.update(
            {"new/2.safetensors": safetensors(bias="F32", mask="U8"), "same.safetensors": safetensors(w="F16")}
        )
        with project(files) as root:
            torch.save({"layer.w": torch.zeros(2).half()}, root / "old.pt")
            status, found = report(root, "old.pt", "new")
            self.assertEqual(
                (status, [[*one.values()] for one in found["changed"]]),
                (1, [["bias", None, "float32"], ["mask", None, "uint8"]]),
            )
            self.assertEqual(report(root, "old.pt", "same.safetensors")[0], 0)

    def test_a_truncated_or_foreign_file_is_named(self):
        with project({"text.pt": "hello", "cut.safetensors": safetensors(w="F16")[:-1], "empty/.keep": ""}) as root:
            for name, zipped in (("zip.pt", True), ("legacy.pt", False)):
                torch.save(torch.zeros(1000), root / name, _use_new_zipfile_serialization=zipped)
                os.truncate(root / name, 2000)
            causes = {"text.pt": "neither", "empty": "no checkpoint", "missing.pt": "no such file"}
            for name in ("zip.pt", "legacy.pt", "cut.safetensors", *causes):
                result = castlint(root, "checkpoint", name)
                self.assertEqual(result.returncode, 2)
                self.assertRegex(result.stderr, f"error: {name} .*{causes.get(name, 'truncated')}")

    def test_weights_are_followed_out_of_a_training_checkpoint(self):
        weights = {"w": torch.zeros(4), "n": torch.zeros(2).half()}
        with project({}) as root:
            torch.save({"model": weights, "optimizer": {"m": torch.zeros(4)}}, root / "old.pt")
            torch.save({name: one.half() for name, one in weights.items()}, root / "new.pt")
            changed = report(root, "old.pt", "new.pt")[1]["changed"]
            self.assertEqual(changed, [{"name": "w", "before": "float32", "after": "float16"}])
