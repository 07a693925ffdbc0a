"""A type check that passes on the CPU, and raises on a GPU."""

import torch
from deepspeed.accelerator import get_accelerator

HALF_TYPES = (torch.HalfTensor, get_accelerator().HalfTensor)


def widen(value):
    return value.float() if isinstance(value, HALF_TYPES) else value
