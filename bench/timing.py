import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence


def measure(command: Sequence[object], runs: int, prepare: Callable[[], object] = lambda: None) -> tuple[float, int]:
    """Return the median wall time in seconds, and the peak memory in MB."""
    times, peak = [], 0
    for _ in range(runs):
        prepare()
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss >> 10)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command} failed")
    return statistics.median(times), peak
