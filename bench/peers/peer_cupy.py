"""CuPy, plain and with cupy.fuse."""

from collections.abc import Iterator
from typing import Any

import cupy
import numpy as np
from cupyx.scipy.ndimage import correlate1d

from recipes import Function, Mode, Recipes, butterworth, cut, middle_of_sorted
from recipes_cleaning import CleaningRecipes
from recipes_spikes import SpikeRecipes
from task import Array, Task, Way


class Library(CleaningRecipes, SpikeRecipes):
    title = f"CuPy {cupy.__version__}"
    xp = cupy

    def __init__(self, device: str, threads: int) -> None:
        self.modes = []

    def ways(self, task: Task) -> Iterator[Way]:
        self.modes = [Mode("plain")]
        if task.case in ("peaks", "crossings", "peaks_dedup", "fir"):
            self.modes.append(Mode("cupy.fuse", elementwise=lambda formula: cupy.fuse()(formula)))
        return super().ways(task) if task.exact else iter(())  # TF32 is for a whole process.

    def put(self, array: np.ndarray) -> Array:
        return cupy.asarray(array)

    def transposed(self, x: Array) -> Array:
        return cupy.ascontiguousarray(x.T)

    def medians(self) -> dict[str, Function]:
        return {
            "sort": lambda x, axis: middle_of_sorted(self.sort(x, axis), axis),
            "median": lambda x, axis: cupy.median(x, axis, keepdims=True),
        }

    def filter(self, task: Task, x: Array, mode: Mode) -> Recipes:
        recipes, arguments = super().filter(task, x, mode)
        sections = self.put(butterworth())  # In float32 it misses the tolerance.

        def by_recursion(counts: Array, gain: Array) -> Array:
            from cupyx.scipy.signal import sosfiltfilt  # Slow to import, and needed only here.

            return sosfiltfilt(sections, counts.astype(cupy.float64), axis=task.time_axis)

        return recipes | {"sosfiltfilt": by_recursion}, arguments

    def convolutions(self, task: Task) -> dict[str, Function]:
        def by_correlation(x: Array, taps: Array) -> Array:
            axis, half = task.time_axis, len(taps) // 2
            return cut(correlate1d(x, taps.reshape(-1), axis, mode="nearest"), axis, half, -half)

        return {"correlate1d": by_correlation} if task.case == "fir_long" else {}

    def wait(self, result: Any) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    def to_numpy(self, array: Array) -> np.ndarray:
        return np.asarray(cupy.asnumpy(array))

    def release_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()
