"""Times calls of the Python package on 1 ms of 384 channels, for each library that is installed.

The work is so small that nearly all of the time is the call's. It includes the launch that C++ pays
too, and for `find_peaks` the wait, so it bounds what Python adds.
"""

import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import spikefront as sf

Put = Callable[[Any], Any]


def libraries() -> Iterator[tuple[str, Put, Callable[[], object]]]:
    """The name, how to put an array on its device, and how to wait for that."""
    yield "NumPy", np.asarray, lambda: None
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        if torch.cuda.is_available():
            yield "PyTorch", lambda a: torch.tensor(a, device="cuda"), torch.cuda.synchronize
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        yield "CuPy", cupy.asarray, cupy.cuda.Device().synchronize
    if importlib.util.find_spec("jax"):
        yield "JAX", importlib.import_module("jax").device_put, lambda: None


def calls(put: Put) -> dict[str, Callable[[], object]]:
    x = put(np.random.default_rng(0).normal(size=(30, 384)).astype("float32"))
    heights = put(np.full(384, 3, "float32"))
    positions = np.array([(32 * (c % 2), 20 * (c // 2)) for c in range(384)])
    neighbours = sf.neighbours_within(positions, 50)
    taps = sf.delay_taps(np.linspace(0, 0.9, 384))
    matrix = sf.ChannelMatrix(sf.smoothing_matrix(positions))
    peaks = sf.find_peaks(x, heights)
    return {
        "subtract_reference": lambda: sf.subtract_reference(x),
        "filter_zero_phase": lambda: sf.filter_zero_phase(x, rate=30000, gains=heights),
        "filter_fir": lambda: sf.filter_fir(x, taps),
        "ChannelMatrix.apply": lambda: matrix.apply(x),
        "measure_noise": lambda: sf.measure_noise(x),
        "find_peaks": lambda: sf.find_peaks(x, heights),
        "deduplicate": lambda: sf.deduplicate(peaks, neighbours),
        "cut_waveforms": lambda: sf.cut_waveforms(x, peaks, neighbours),
        "locate_spikes": lambda: sf.locate_spikes(x, peaks, positions),
    }


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(500):
        wait()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


if __name__ == "__main__":
    for library, put, wait in libraries():
        for name, call in calls(put).items():
            print(f"{library:8} {name:20} {microseconds(call, wait):7.1f} µs")
