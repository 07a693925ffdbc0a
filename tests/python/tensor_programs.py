"""Generates straight-line tensor programs from the op catalogue, and runs them in PyTorch as it goes."""

import contextlib
import random
import re

import numpy as np
import torch
from op_table import catalogue, probe

PREAMBLE = ["import numpy as np", "import torch"]
FLOATS = ["float16", "bfloat16", "float32", "float32", "float64"]
DTYPES = [*FLOATS, *FLOATS, "int64", "int32", "uint8", "int8", "int16", "bool", "complex64"]
SCALARS = ["2", "0.5", "True", "np.sqrt(2)"]
OPERAND = re.compile(r"\b(x|index|mask)\(([^)]*)\)")
OPS = [
    op
    for op in catalogue.ops()
    if "__" not in op.name and op.returns not in ("flag", "other") and op.forms != "o" and probe.resolve(op) is not None
]
MIXING = [op for op in OPS if probe.operand_count(op) > 1]
SOURCES = [
    "torch.ones(4, 4, dtype=torch.{dtype})",
    "torch.ones((), dtype=torch.{dtype})",
    "torch.rand(4, 4)",
    "torch.eye(4)",
    "torch.tensor(0.5)",
    "torch.tensor(3)",
    "torch.full((4, 4), 2)",
    "torch.full((4, 4), 0.5)",
    "torch.tensor([[1, 2.0, 3, 4]] * 4)",
    "torch.arange(16).view(4, 4)",
    "torch.arange(0, 8, 0.5).view(4, 4)",
    "torch.from_numpy(np.ones((4, 4)))",
    "torch.as_tensor(np.ones((4, 4), dtype=np.float32) * 2.0)",
    "torch.tensor(np.ones((4, 4), dtype=np.uint8) / 255)",
    "torch.tensor(np.arange(16).reshape(4, 4))",
    "torch.linspace(0, 1, 16).reshape(4, 4)",
    "torch.randint(0, 3, (4, 4))",
]
FORMS = [
    "{a} + {s}",
    "{s} - {a}",
    "{a} * {s}",
    "{a} / {s}",
    "{a} // {s}",
    "{a} ** {s}",
    "{a} > {s}",
    "{a} @ {b}",
    "-{a}",
    "{a}.T",
    "{a}.to(torch.{dtype})",
    "{a}.half()",
    "{a}.float()",
    "{a}.type_as({b})",
    "{a}.to({b})",
    "{a}.to({b}.dtype)",
    "{a}[0, 0]",
    "{a}[0][1]",
    "{a}[:, :]",
    "{a}[{b}[0].clamp(0, 1)]",
    "{a}[None][0]",
    "{a}.sum()",
    "{a}.mean(0).mean(0)",
    "{a}.new_ones(4, 4)",
    "{a}.new_tensor(0.5)",
    "torch.zeros_like({a}, dtype=torch.{dtype})",
    "torch.where({a} != 0, {b}, {s})",
    "torch.where({a} != 0, 1.0, 0.0)",
    "{a}.max(1).values",
    "{a}.max(1)[1]",
    "torch.max({a}, {b})",
    "{a}.clamp(min={s})",
    "{a}.softmax(-1, dtype=torch.float32)",
    "{a} * np.ones((4, 4))",
    "torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.ReLU()).to({b}.dtype)({a})",
]


class Program:
    """A function of assignments. `truth` maps each one's row to the dtype that PyTorch gave, or None if it raised."""

    def __init__(self, seed, statements):
        self.random = random.Random(seed)
        self.names = {"torch": torch, "np": np}
        self.squares, self.zero_dim, self.truth = [], [], {}
        narrow = self.random.choice([None, None, None, "bfloat16", "float16"])
        self.lines = [*PREAMBLE, f'with torch.autocast("cpu", dtype=torch.{narrow}):' if narrow else "if True:"]
        with (
            torch.autocast("cpu", dtype=getattr(torch, narrow)) if narrow else contextlib.nullcontext(),
            torch.no_grad(),
        ):
            self.add("torch.ones(4, 4)")
            while len(self.truth) < statements:
                self.add(self.expression())

    def add(self, expression):
        name = f"v{len(self.lines)}"
        self.lines.append(f"    {name} = {expression}")
        try:
            value = self.names[name] = eval(expression, self.names)
        except Exception:
            self.truth[len(self.lines)] = None
            return
        self.truth[len(self.lines)] = str(value.dtype).removeprefix("torch.")
        if value.dtype in probe.LETTERS and value.shape in ((4, 4), ()):
            (self.squares if value.dim() else self.zero_dim).append(name)

    def expression(self):
        choose, roll = self.random.choice, self.random.random()
        if roll < 0.55:
            return self.call(choose(MIXING if roll < 0.3 else OPS))
        other = choose([*SCALARS, *self.zero_dim[-3:], *self.squares[-4:]])
        template = choose(SOURCES if roll < 0.7 else FORMS)
        return template.format(a=choose(self.squares), b=choose(self.squares), s=other, dtype=choose(DTYPES))

    def call(self, op):
        choose = self.random.choice
        usual = choose(DTYPES)
        first = [True]

        def dtype():
            return usual if self.random.random() < 0.7 else choose(DTYPES)

        def operand(found):
            kind, shape = found[1], found[2] or "4, 4"
            if kind != "x":
                return f"torch.ones({shape}, dtype=torch.{'int64' if kind == 'index' else 'bool'})"
            leading = first and first.pop()
            if found[2]:
                return f"torch.ones({shape}, dtype=torch.{dtype()})"
            if not leading and op.shaping == "broadcast" and self.random.random() < 0.4:
                return choose([*SCALARS[:3], *self.zero_dim[-4:]])
            return choose(self.squares) + (".clone()" if leading and op.returns == "self" else "")

        arguments = OPERAND.sub(operand, op.example)
        name = op.name.partition("/")[0]
        if op.forms == "n":
            text = (
                f"{name}({OPERAND.sub(operand, op.build)})"
                + (f".to(torch.{choose(FLOATS)})" if "weights" in op.parameters else "")
                + f"({arguments})"
            )
        elif op.forms in "mi":
            receiver = re.match(r"torch\.ones\([^)]*\)|[\w.]+(\(\))?", arguments)[0]
            text = f"{receiver}.{name.removeprefix('Tensor.')}({arguments[len(receiver) :].removeprefix(', ')})"
        else:
            text = f"{name}({arguments})"
        return text + (
            f"[{choose([0, 1]) if op.returns == 'indexed' else 0}]"
            if op.returns in ("many", "indexed", "stateful", "one-state", "two-states")
            else ""
        )
