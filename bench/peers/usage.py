"""Runs a command, and samples the memory that it takes.

Host memory is the resident set, with any mapped files. With child processes it is the sum of their
proportional sets, so that a shared page counts once. GPU memory is the rise in what is in use on
the first GPU, if nvidia-ml-py is installed. A peak shorter than the time between samples is missed.
"""

import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_INTERVAL = 0.025  # Seconds, or longer where sampling would take over a tenth of a core.


@dataclass
class Usage:
    seconds: float = 0
    host_bytes: int = 0
    gpu_bytes: int = 0


def gpu_meter() -> Callable[[], int]:
    try:
        import pynvml

        pynvml.nvmlInit()
        gpu = pynvml.nvmlDeviceGetHandleByIndex(0)
        idle = pynvml.nvmlDeviceGetMemoryInfo(gpu).used
    except Exception:  # There is no such package, driver or GPU.
        return lambda: 0
    return lambda: int(pynvml.nvmlDeviceGetMemoryInfo(gpu).used - idle)


def host_bytes(process: psutil.Process) -> int:
    children = process.children(recursive=True)
    if not children:
        return int(process.memory_info().rss)
    total = 0
    for member in [process, *children]:
        with suppress(psutil.Error):  # It has just ended.
            total += member.memory_full_info().pss
    return total


def measure(command: list[str | Path], log: Path) -> Usage:
    """Raises CalledProcessError if the command fails."""
    usage, ended, gpu_bytes = Usage(), threading.Event(), gpu_meter()

    def sample(process: psutil.Process) -> None:
        cost = 0.0
        while not ended.wait(max(SAMPLE_INTERVAL, 9 * cost)):
            start = time.perf_counter()
            with suppress(psutil.Error):
                usage.host_bytes = max(usage.host_bytes, host_bytes(process))
            usage.gpu_bytes = max(usage.gpu_bytes, gpu_bytes())
            cost = time.perf_counter() - start

    with log.open("wb") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        sampler = threading.Thread(target=sample, args=[psutil.Process(child.pid)], daemon=True)
        sampler.start()
        status = child.wait()
        usage.seconds = time.perf_counter() - start
    ended.set()
    sampler.join()
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return usage
