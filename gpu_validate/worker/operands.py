"""The values that fill the holes of a template. Each is Python source, so that a refutation can print it."""

from __future__ import annotations

import ast
from typing import Any

try:
    import numpy as np
except ImportError:
    np = None  # type: ignore[assignment]

FLOATS = ["float32", "float16", "float64"]
VALUES = "[[1.5, -2.25, 0.0], [3.0, 100.125, -7.0]]"
COUNTS = "[[1, 2, 0], [3, 100, 7]]"

PLAIN = {
    "count": ["3", "0", "1", "np.int64(2)"],
    "dimension": ["2", "3"],
    "dimensions": ["(2, 3)", "(4,)"],
    "size": ["torch.Size([2, 3])", "torch.Size([4])", "torch.Size([])", "torch.Size([0, 2])"],
    # A shape that is unpacked: without dimensions the legacy call would get no argument at all.
    "shape": ["torch.Size([2, 3])", "torch.Size([4])"],
    "sequence": [
        "[1, 2, 3]", "(2, 3)", "[]", "[[]]", "[[1.5, 2.5], [0.1, 100.0]]", "range(3)", "[True, False]", "[16777217]",
        "[torch.tensor(1.0, requires_grad=True), torch.tensor(2.0)]", "[np.float64(0.1), np.int64(3)]",
    ],
    "floats": ["[0.1, 2.5]", "[[1, 2.5], [16777217, 0.0]]"],
    "ints": ["[1, 2, 3]", "[[0, 16777217]]", "(5, 2**24 + 3)"],
    "number": ["2", "0.1", "3.5", "True"],
    "fraction": ["0.5", "0.25"],
    "above-one": ["2", "1024"],
    "bool": ["True", "False"],
    "bit": ["0", "1"],
    "cpu": ['"cpu"', 'torch.device("cpu")'],
    "cuda": ['"cuda"', 'torch.device("cuda")'],
    "device": ['"cpu"', 'torch.device("cpu")', 'torch.device("meta")'],
    "device-type": ['"cpu"', '"cuda"'],
    "cuda-type": ['"cuda"'],
    "device-object": ['torch.device("cpu")', 'torch.device("cuda")'],
    "indexed-device": ['"cuda:0"', '"cpu"'],
    "host-device": ['torch.device("cpu")', 'torch.device("cpu", 0)', 'torch.device("meta")'],
    "host-index": ['"cpu:0"', '"meta"'],
    "float-dtype": [f"torch.{name}" for name in FLOATS],
    "half-dtype": ["torch.float16", "torch.bfloat16"],
    "activation": [f"torch.tensor({VALUES}, dtype=torch.{name})" for name in ("float32", "float16", "bfloat16")],
    "single": [f"torch.tensor({VALUES}) / 3"],
    "double": [f"torch.tensor({VALUES}, dtype=torch.float64) / 3"],
    "brain": [f"torch.tensor([[1.7, 0.23], [0.23, 3.1]], dtype=torch.{name})" for name in ("float32", "bfloat16")],
    "fresh": [f"torch.tensor({VALUES})", f"torch.tensor({COUNTS})"],
    "in-graph": [f"torch.tensor({VALUES}, requires_grad=True) * 2"],
    "in-gpu-graph": [f"torch.tensor({VALUES}, requires_grad=True).cuda() * 2"],
    "on-gpu": [f"torch.tensor({VALUES}).cuda()"],
    "vector": ["torch.tensor([1.5, -2.0])", "torch.tensor([3, 4, 5])"],
    "definite": [f"torch.tensor([[2.0, 0.5], [0.5, {corner}]])" for corner in (1.0, 7.25)],
    "module": ["torch.nn.Module()"],
    "layer": ["torch.nn.Linear(3, 2)"],
    "layers": ["[torch.nn.Linear(3, 2), torch.nn.ReLU()]"],
    "factory": ["functools.partial(torch.tensor, dtype=torch.long)", "torch.LongTensor"],
}  # fmt: skip


def tensors(dtype: str, cuda: bool) -> list[str]:
    made = [f"torch.tensor({VALUES}).to(torch.{name})" for name in ([dtype] if dtype else [*FLOATS, "int64", "bool"])]
    sources = [*made, made[0] + ".t()", made[0] + "[0, 0]"]
    if not dtype or "float" in dtype:
        sources += [made[0] + ".requires_grad_() * 2", f"torch.nn.Parameter({made[0]})"]
    return [*sources, made[0] + ".cuda()"] if cuda else sources


def sources_of_kind(kind: str, dtype: str, cuda: bool) -> list[str]:
    if kind == "tensor":
        return tensors(dtype, cuda)
    if kind == "placed":
        return [f'torch.ones(2, 3, device="{device}")' for device in ("cpu", "meta", *(["cuda"] if cuda else []))]
    if kind == "array":
        names = [*FLOATS, "int64", "int32", "uint8", "bool"]
        arrays = [f'np.array({COUNTS}, dtype="{name}")' for name in names]
        return [*arrays, arrays[0] + ".T", "np.array([0.1, 1e-3])"]
    if kind in ("any-tensor", "anything"):
        names = [*FLOATS, "bfloat16", "int64", "int32", "int16", "int8", "uint8", "bool"]
        devices = ["cpu", "meta", "cuda"] if cuda else ["cpu", "meta"]
        found = [f'torch.ones(2, dtype=torch.{name}, device="{device}")' for name in names for device in devices]
        sparse = [f"torch.ones(2, 2, dtype=torch.{name}).to_sparse()" for name in names if "16" not in name]
        sparse += ["torch.ones(2).to_sparse().to(torch.float16)", "torch.ones(2).to_sparse().to(torch.bfloat16)"]
        # Only a sparse tensor on the GPU shows what is wrong with a test against one of CUDA's legacy types.
        found += [*sparse, *(f"{source}.cuda()" for source in sparse if cuda)]
        others = ["None", "3", '"text"', 'np.ones(2, dtype="float32")'] if kind == "anything" else []
        return [*found, "torch.nn.Parameter(torch.ones(2))", *others]
    return PLAIN[kind]


def sources(spec: dict[str, Any], cuda: bool) -> list[str]:
    """Return the operands to try in one hole."""
    if spec.get("literal"):
        # The user's text is read as data, and only that data is written out again.
        text = repr(ast.literal_eval(f"({spec['literal']})"))
        if "inf" not in text:
            return [text]
    found = [source for kind in spec["kinds"] for source in sources_of_kind(kind, spec.get("dtype", ""), cuda)]
    return [source for source in found if np is not None or "np." not in source]
