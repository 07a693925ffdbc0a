"""The process-wide states under which both sides run."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Iterator

import torch

from .templates import evaluate

# CUDA's autocast and GradScaler hold only settings until a tensor comes, so they can be switched on without a GPU.
PRETEND_CUDA = tuple(
    f'mock.patch("torch.cuda.{name}", lambda *_, **__: True)' for name in ("is_available", "is_bf16_supported")
)
# A new autocast context may inherit from the one that it is made in.
ENCLOSING = ['torch.autocast("cuda", dtype=torch.bfloat16)', 'torch.autocast("cpu", dtype=torch.bfloat16)']
SECOND_GPU = "torch.cuda.device(1)"


@dataclasses.dataclass(frozen=True)
class Setting:
    dtype: str = "float32"
    # Context managers as Python source, so that a refutation can print them.
    around_all: tuple[str, ...] = ()
    around_code: tuple[str, ...] = ()  # entered after the operands are made

    def remarks(self) -> list[str]:
        contexts = [f"under {text}" for text in self.around_all + self.around_code if text not in PRETEND_CUDA]
        return contexts if self.dtype == "float32" else [f"the default dtype {self.dtype}", *contexts]


def settings(assumes: list[str], gpus: int, amp: bool) -> list[Setting]:
    found = [Setting()]
    if "dtype" not in assumes:
        found.append(Setting("float64"))
    if "device" not in assumes and hasattr(torch, "set_default_device"):
        found.append(Setting(around_code=('torch.device("meta")',)))
    if gpus > 1:
        # Operands stay on the first GPU while the second is current, unless the rewrite takes them to be one.
        found.append(Setting(around_all=(SECOND_GPU,)) if "gpu" in assumes else Setting(around_code=(SECOND_GPU,)))
    if amp and "autocast" not in assumes:
        found += [Setting(around_code=(text,)) for text in ENCLOSING]
    return [dataclasses.replace(one, around_all=PRETEND_CUDA) for one in found] if amp and gpus == 0 else found


@contextlib.contextmanager
def entered(contexts: tuple[str, ...]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for text in contexts:
            stack.enter_context(evaluate(text))
        yield


@contextlib.contextmanager
def applied(setting: Setting) -> Iterator[None]:
    torch.set_default_dtype(getattr(torch, setting.dtype))
    # Deterministic mode fills new memory with NaN, so that unwritten elements cannot pass for zeros by luck.
    poisons = hasattr(torch.utils, "deterministic")
    if poisons:
        torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        with entered(setting.around_code):
            yield
    finally:
        if poisons:
            torch._C._set_deterministic_algorithms(False)
        torch.set_default_dtype(torch.float32)
