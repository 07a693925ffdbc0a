"""Calls the kernel library on PyTorch's own memory. The layouts and numbers here are those of kernels/api.h."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

DTYPES = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DTYPES += [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGER_OF_SIZE = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
PATTERNS = ["bits", "edges", "noise"]


class Comparison(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_uint64) for name in ("differing", "first", "nan_mismatches", "infinity_mismatches", "ulp")),
        *((name, ctypes.c_double) for name in ("absolute", "relative")),
    ]


library: Any = None
# Why a GPU's tensors are made and compared on the host, when they are.
device_problem = ""


def load(path: str, cuda: bool) -> None:
    global library, device_problem
    library = ctypes.CDLL(path)
    device_problem = "" if hasattr(library, "castlint_fill_device") else "castlint was built without nvcc"
    if cuda and not device_problem:
        try:
            probe = generate("noise", torch.float32, 64, "cuda")
            compare(probe, probe)
        except RuntimeError as error:
            device_problem = str(error)


def call(name: str, *arguments: Any) -> None:
    function = getattr(library, f"castlint_{name}")
    function.restype = ctypes.c_char_p
    failure = function(*arguments)
    if failure is not None:
        raise RuntimeError(f"the kernel {name} failed: {failure.decode()}")


def address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def queue_of(tensor: torch.Tensor) -> tuple[int, ctypes.c_void_p]:
    return tensor.device.index, ctypes.c_void_p(torch.cuda.current_stream(tensor.device).cuda_stream)


def fill(tensor: torch.Tensor, pattern: str, start: int = 0) -> torch.Tensor:
    """Overwrite a contiguous tensor."""
    count, first = ctypes.c_uint64(tensor.numel()), ctypes.c_uint64(start)
    arguments = address(tensor), count, DTYPES.index(tensor.dtype), PATTERNS.index(pattern), first
    if tensor.is_cuda:
        call("fill_device", *arguments, *queue_of(tensor))
    else:
        call("fill_host", *arguments)
    return tensor


def generate(pattern: str, dtype: torch.dtype, count: int, device: str = "cpu", start: int = 0) -> torch.Tensor:
    return fill(torch.empty(count, dtype=dtype, device="cpu" if device_problem else device), pattern, start).to(device)


def elements(tensor: torch.Tensor) -> torch.Tensor:
    """Return the tensor's elements, in order and in a dtype that the kernels know."""
    tensor = tensor.detach().resolve_conj().resolve_neg().contiguous()
    tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    tensor = tensor if tensor.dtype in DTYPES else tensor.view(INTEGER_OF_SIZE[tensor.element_size()])
    return tensor.cpu() if device_problem else tensor


def compare(a: torch.Tensor, b: torch.Tensor) -> Comparison:
    if (a.dtype, a.shape, a.device) != (b.dtype, b.shape, b.device):
        raise ValueError("only tensors of one dtype, shape and device can be compared")
    a, b, result = elements(a), elements(b), Comparison()
    arguments = address(a), address(b), ctypes.c_uint64(a.numel()), DTYPES.index(a.dtype), ctypes.byref(result)
    if a.is_cuda:
        scratch = torch.empty(ctypes.sizeof(result), dtype=torch.uint8, device=a.device)
        call("compare_device", *arguments, address(scratch), *queue_of(a))
    else:
        call("compare_host", *arguments)
    return result
