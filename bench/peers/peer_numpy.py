"""NumPy and SciPy, on whole arrays and on tiles that fit the cache.

Neither has threads of its own for this work, but both release the interpreter's lock, so a pool of
threads shares the parts.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import signal

from recipes import Function, butterworth, cut, is_crossing, is_peak, middle_of_sorted
from task import BEFORE, HEIGHT, WIDTH, WINDOW, Array, Task, Way

TILE = 512  # Samples.
CHANNEL_TILE = 16  # Channels.

Ways = dict[str, Callable[[], Any]]


def median_by_partition(x: Array, axis: int) -> Array:
    """NumPy selects with SIMD only when it is asked for one rank along adjoining values."""
    rows = np.array(x if axis == 1 else x.T, order="C")
    half = rows.shape[1] // 2
    rows.partition(half, axis=1)
    upper = rows[:, half]
    lower = upper if rows.shape[1] % 2 else rows[:, :half].max(axis=1)
    return np.expand_dims((lower + upper) * 0.5, axis)


def median_by_sort(x: Array, axis: int) -> Array:
    return middle_of_sorted(np.sort(x, axis=axis), axis)


class Library:
    title = f"NumPy {np.__version__}, SciPy {scipy.__version__}"

    def __init__(self, device: str, threads: int) -> None:
        self.threads = threads
        self.pool = ThreadPoolExecutor(threads)

    def ways(self, task: Task) -> Iterator[Way]:
        if not hasattr(self, task.case):
            return
        x = np.array(task.traces() if task.time_axis == 0 else task.traces().T, order="C")
        for name, run in getattr(self, task.case)(task, x).items():
            yield Way(name, run)

    def wait(self, result: Any) -> None:
        pass

    def to_numpy(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def release_memory(self) -> None:
        pass

    def in_parts(self, size: int, tile: int | None, work: Callable[[int, int], Any]) -> list[Any]:
        """`work(start, stop)` on each tile, or on one part for each thread."""
        share = -(-size // self.threads)
        step = min(tile or share, share)

        def work_share(first: int) -> list[Any]:
            last = min(first + share, size)
            return [work(start, min(start + step, last)) for start in range(first, last, step)]

        return [
            part for parts in self.pool.map(work_share, range(0, size, share)) for part in parts
        ]

    def subtract(self, x: Array, axis: int, centre: Function, tile: int | None) -> Function:
        output = np.empty_like(x)

        def work(start: int, stop: int) -> None:
            part = cut(x, axis, start, stop)
            np.subtract(part, centre(part, 1 - axis), out=cut(output, axis, start, stop))

        def run() -> Array:
            self.in_parts(x.shape[axis], tile, work)
            return output

        return run

    def mean(self, task: Task, x: Array) -> Ways:
        subtract = partial(self.subtract, x, task.time_axis, partial(np.mean, keepdims=True))
        return {"numpy.mean": subtract(None), "numpy.mean on tiles": subtract(TILE)}

    def median(self, task: Task, x: Array) -> Ways:
        subtract = partial(self.subtract, x, task.time_axis)
        return {
            "numpy.median": subtract(partial(np.median, keepdims=True), None),
            "numpy.partition on tiles": subtract(median_by_partition, TILE),
            "numpy.sort on tiles": subtract(median_by_sort, TILE),
        }

    def noise(self, task: Task, x: Array) -> Ways:
        axis = task.time_axis

        def measure(median: Function) -> Array:
            def work(start: int, stop: int) -> Array:
                return median(np.abs(cut(x, 1 - axis, start, stop)), axis).reshape(-1)

            parts = self.in_parts(x.shape[1 - axis], CHANNEL_TILE, work)
            return np.concatenate(parts) / 0.6744897501960817

        return {"numpy.partition on tiles": partial(measure, median_by_partition)}

    def filter(self, task: Task, x: Array) -> Ways:
        axis = task.time_axis
        counts = np.round(x).astype(np.int16)
        output = np.empty_like(x)

        def run(dtype: type, tile: int | None) -> Array:
            sections: np.ndarray = butterworth().astype(dtype)

            def work(start: int, stop: int) -> None:
                part = cut(counts, 1 - axis, start, stop).astype(dtype)
                cut(output, 1 - axis, start, stop)[...] = signal.sosfiltfilt(sections, part, axis)

            self.in_parts(x.shape[1 - axis], tile, work)
            return output

        return {
            "sosfiltfilt, float32": partial(run, np.float32, None),
            "sosfiltfilt, float32, on tiles": partial(run, np.float32, CHANNEL_TILE),
            "sosfiltfilt, float64, on tiles": partial(run, np.float64, CHANNEL_TILE),
        }

    def search(self, x: Array, axis: int, last: int, hits: Function) -> tuple[Array, Array]:
        """Lists by time what `hits(part, size)` finds in samples 1 to `size` of each part."""

        def work(start: int, stop: int) -> Array:
            samples, channels = hits(cut(x, axis, start, stop + 2), stop - start)
            return np.sort((samples + start + 1) * x.shape[1 - axis] + channels)

        places = np.concatenate(self.in_parts(last, 4 * TILE, work))
        samples, channels = np.divmod(places, x.shape[1 - axis])
        return samples, channels

    def find_peaks(self, x: Array, axis: int) -> tuple[Array, Array]:
        def hits(part: Array, size: int) -> tuple[Array, Array]:
            samples, channels = where(cut(part, axis, 1, size + 1) <= -HEIGHT, axis)
            by_time = part if axis == 0 else part.T
            kept = is_peak(*(by_time[samples + step, channels] for step in range(3)))
            return samples[kept], channels[kept]

        return self.search(x, axis, x.shape[axis] - 2, hits)

    def peaks(self, task: Task, x: Array) -> Ways:
        return {"height first, on tiles": partial(self.find_peaks, x, task.time_axis)}

    def crossings(self, task: Task, x: Array) -> Ways:
        axis = task.time_axis

        def hits(part: Array, size: int) -> tuple[Array, Array]:
            return where(is_crossing(cut(part, axis, 0, size), cut(part, axis, 1, size + 1)), axis)

        return {"mask on tiles": partial(self.search, x, axis, x.shape[axis] - 1, hits)}

    def peaks_dedup(self, task: Task, x: Array) -> Ways:
        def run() -> tuple[Array, Array]:
            samples, channels = self.find_peaks(x, task.time_axis)
            values = x[samples, channels] if task.time_axis == 0 else x[channels, samples]
            rows = channels // 2  # Of the probe. Those up to two apart are neighbours.
            lost = np.zeros(len(samples), bool)
            for step in range(1, len(samples)):
                close = samples[step:] - samples[:-step] <= WINDOW
                if not close.any():
                    break
                rivals = close & (abs(rows[step:] - rows[:-step]) <= 2)
                later_wins = values[step:] < values[:-step]
                lost[:-step] |= rivals & later_wins
                lost[step:] |= rivals & ~later_wins
            return samples[~lost], channels[~lost]

        return {"nearby pairs": run}

    def templates(self, task: Task, x: Array) -> Ways:
        axis = task.time_axis
        samples, labels = task.saved("templates.samples"), task.saved("templates.labels")
        shape = task.saved("templates.means").shape
        means, m2 = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

        def work(unit: int, _: int) -> None:
            times = samples[labels == unit, None] - BEFORE + np.arange(WIDTH)
            if len(times) == 0:
                return
            windows = x.take(times, axis, mode="clip")  # The spikes are on axis `axis`.
            mean = windows.mean(axis, keepdims=True)
            windows -= mean
            squares = np.einsum("swc,swc->cw" if axis == 0 else "csw,csw->cw", windows, windows)
            means[unit], m2[unit] = mean[0].T if axis == 0 else mean[:, 0], squares

        def run() -> tuple[Array, Array]:
            self.in_parts(len(means), 1, work)
            return means, m2

        return {"gather by unit": run}


def where(mask: Array, axis: int) -> tuple[Array, Array]:
    """The samples and channels of a mask. This is far quicker than `numpy.nonzero`."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return (rows, columns) if axis == 0 else (columns, rows)
