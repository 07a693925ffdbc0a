"""Sets the validator's kernels beside a copy, `torch.equal` and `assert_close`. `scripts/gpu-test` runs it."""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from worker import kernels

CUDA = torch.cuda.is_available()
DEVICE, BYTES = ("cuda", 1 << 30) if CUDA else ("cpu", 1 << 27)


def gigabytes_per_second(work: Callable[[], object], buffers: int) -> float:
    times = []
    for _ in range(8):
        start = time.perf_counter()
        work()
        if CUDA:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return buffers * BYTES / statistics.median(times[1:]) / 1e9


def measure(dtype: torch.dtype) -> None:
    a = kernels.generate("noise", dtype, BYTES // torch.empty(0, dtype=dtype).element_size(), DEVICE)
    b = a.clone()
    rates = {
        "copy": gigabytes_per_second(lambda: b.copy_(a), 2),
        "compare": gigabytes_per_second(lambda: kernels.compare(a, b), 2),
        "torch.equal": gigabytes_per_second(lambda: torch.equal(a, b), 2),
        "assert_close": gigabytes_per_second(lambda: torch.testing.assert_close(a, b), 2),
        "fill with bits": gigabytes_per_second(lambda: kernels.fill(b, "bits"), 1),
        "fill with noise": gigabytes_per_second(lambda: kernels.fill(b, "noise"), 1),
    }
    for name, rate in rates.items():
        print(f"{dtype!s:15} {name:16} {rate:8.1f} GB/s {rate / rates['copy']:6.0%} of a copy")


def main() -> None:
    torch.set_num_threads(1)
    kernels.load(sys.argv[1], CUDA)
    if CUDA and kernels.device_problem:
        sys.exit(f"The kernels cannot run on this GPU: {kernels.device_problem}")
    print(f"{torch.cuda.get_device_name() if CUDA else 'No GPU; one CPU thread'}, PyTorch {torch.__version__}")
    for dtype in (torch.float16, torch.float32, torch.int64):
        measure(dtype)


main()
