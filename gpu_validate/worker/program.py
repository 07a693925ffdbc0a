"""Writes a short program that shows why a rewrite was refuted."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable

from . import amp, templates
from .settings import Setting

# What to print for each fact in which the sides may differ. `{operands}` is the list of them.
PROBES = {
    "type": "type(result)",
    "dtype": 'getattr(result, "dtype", None)',
    "shape": "result.shape",
    "device": "result.device",
    "layout": "result.layout",
    "strides": "result.stride()",
    "requires_grad": "result.requires_grad",
    "is_leaf": "result.is_leaf",
    "values": "result.to_dense().flatten()[{first}].item()",
    "being the operand itself": "[result is operand for operand in {operands}]",
    "shared memory": "[result.data_ptr() == torch.as_tensor(x).data_ptr() for x in {operands} if hasattr(x, 'dtype')]",
    "gradient flow": "result.grad_fn",
    "the default dtype": "torch.get_default_dtype()",
    "the order of evaluation": "order",
    "the operands afterwards": "{operands}",
    "the random stream": '[torch.rand(1, device=on).item() for on in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]]',
}
IMPORTS = {"functools.": "import functools", "mock.": "from unittest import mock", "np.": "import numpy as np"}
HELPERS: dict[str, Callable[..., object]] = {
    "exactly(": templates.exactly,
    "is_tensor_of(": templates.is_tensor_of,
    "describe(": amp.describe,
    "describe_decorator(": amp.describe_decorator,
    "autocast_state(": amp.autocast_state,
}


def under(contexts: tuple[str, ...], lines: list[str]) -> list[str]:
    return [f"with {', '.join(contexts)}:", *(f"    {line}" for line in lines)] if contexts else lines


def python_program(sides: dict[str, str], row: dict[str, str], setting: Setting, fact: str, first: int = 0) -> str:
    """Return a program that prints one line for each side, with the fact in which they differ."""
    probe = PROBES.get(fact, "describe(result)" if any(".amp." in side for side in sides.values()) else "result")
    shown = probe.format(first=first, operands=f"[{', '.join(row)}]")
    counted = fact == "the order of evaluation"
    body = ["torch.manual_seed(0)", "torch.set_default_dtype(torch.float32)"]
    body += [f"{name} = {source}" for name, source in row.items()]
    body += ["order.clear()"] if counted else []
    body += [] if setting.dtype == "float32" else [f"torch.set_default_dtype(torch.{setting.dtype})"]
    call = [f"result = side({', '.join(row)})", f"print(label, {shown})"]
    body += ["try:", *(f"    {line}" for line in under(setting.around_code, call))]
    body += ["except Exception as error:", '    print(label, "raises", repr(error)[:200])']
    text = "def show(label, side):\n" + textwrap.indent("\n".join(under(setting.around_all, body)), "    ") + "\n\n\n"
    text += "order = []\n" if counted else ""
    if fact == "values" and any("empty" in side for side in sides.values()):
        text += "torch.use_deterministic_algorithms(True)  # new memory then holds NaN\n"
    for label, side in sides.items():
        code = templates.HOLE.sub(r'(order.append("\1") or \1)' if counted else r"\1", side)
        text += f'show("{label}:", lambda {", ".join(row)}: {code})\n'
    if "unwritten(" in text:
        text = "unwritten = lambda like, shape: like.new_zeros(shape).requires_grad_(like.requires_grad)\n" + text
    for call_text, helper in HELPERS.items():
        if call_text in text:
            text = f"{inspect.getsource(helper)}\n\n{text}"
    imports = ["from __future__ import annotations"] if " -> " in text else []
    imports += [line for name, line in IMPORTS.items() if re.search(rf"\b{re.escape(name)}", text)]
    return "\n".join([*imports, "import torch", "", "", text])
