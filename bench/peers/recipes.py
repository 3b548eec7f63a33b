"""The operations in the array vocabulary that PyTorch, CuPy and JAX share.

The peers are given, untimed, what spikefront has to work out in the call: the lengths of the
lists, how far apart in the list competing peaks can be, and the spikes grouped by unit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import signal

from task import BAND, BEFORE, HEIGHT, RATE, WIDTH, WINDOW, Array, Task, Way

Function = Callable[..., Any]
Recipes = tuple[dict[str, Function], tuple[Array, ...]]  # Functions by name, and their arguments.


def unchanged(function: Function) -> Function:
    return function


def in_a_loop(step: Function, count: int) -> Function:
    def run(given: Any, state: Any) -> Any:
        for _ in range(count):
            state = step(given, state)
        return state

    return run


@dataclass(frozen=True)
class Mode:
    """How a library runs a recipe: `whole` compiles all of it, `elementwise` one formula, and
    `repeated` a loop."""

    name: str
    whole: Function = unchanged
    elementwise: Function = unchanged
    repeated: Function = in_a_loop


def cut(x: Array, axis: int, start: int, stop: int | None) -> Array:
    return x[start:stop] if axis == 0 else x[:, start:stop]


def middle_of_sorted(ordered: Array, axis: int) -> Array:
    count = ordered.shape[axis]
    lower, upper = (cut(ordered, axis, k, k + 1) for k in ((count - 1) // 2, count // 2))
    return (lower + upper) * 0.5


def butterworth() -> np.ndarray:
    return np.asarray(signal.butter(5, BAND, "bandpass", fs=RATE, output="sos"))


def is_peak(before: Array, value: Array, after: Array) -> Array:
    return (value <= -HEIGHT) & (value < before) & (value <= after)


def is_crossing(before: Array, value: Array) -> Array:
    return (before <= -HEIGHT) != (value <= -HEIGHT)


class ArrayLibrary(ABC):
    xp: Any
    modes: list[Mode]
    inputs: dict[str, Array] = {}  # By layout. A process has one library, and its tasks share them.

    @abstractmethod
    def put(self, array: np.ndarray) -> Array: ...

    @abstractmethod
    def transposed(self, x: Array) -> Array:
        """A copy, with adjoining rows."""

    @abstractmethod
    def medians(self) -> dict[str, Function]:
        """Exact medians `f(x, axis)` that keep the axis."""

    def flatnonzero(self, mask: Array, count: int) -> Array:
        return self.xp.flatnonzero(mask)

    def sort(self, x: Array, axis: int) -> Array:
        return self.xp.sort(x, axis=axis)

    def cast(self, x: Array, dtype: Any) -> Array:
        return x.astype(dtype)

    def product(self, a: Array, b: Array, exact: bool) -> Array:
        """In `float32` if it is to be exact, and else in TF32."""
        return a @ b

    def ways(self, task: Task) -> Iterator[Way]:
        if task.layout not in self.inputs:
            x = self.put(np.array(task.traces()))
            self.inputs[task.layout] = x if task.time_axis == 0 else self.transposed(x)
        for mode in self.modes:
            recipes, arguments = getattr(self, task.operation)(task, self.inputs[task.layout], mode)
            for name, recipe in recipes.items():
                yield Way(f"{name}, {mode.name}", partial(mode.whole(recipe), *arguments))

    def mean(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis = 1 - task.time_axis
        return {"mean": lambda x: x - x.mean(axis=axis, keepdims=True)}, (x,)

    def median(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis = 1 - task.time_axis

        def subtract(median: Function) -> Function:
            return lambda x: x - median(x, axis)

        return {name: subtract(median) for name, median in self.medians().items()}, (x,)

    def noise(self, task: Task, x: Array, mode: Mode) -> Recipes:
        def measure(median: Function) -> Function:
            def run(x: Array) -> Array:
                # Long sorts are so much faster along rows that transposing first pays.
                rows = self.transposed(abs(x)) if task.time_axis == 0 else abs(x)
                return median(rows, 1).reshape(-1) / 0.6744897501960817

            return run

        return {name: measure(median) for name, median in self.medians().items()}, (x,)

    def filter(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis = task.time_axis
        frequencies = np.fft.rfftfreq(x.shape[axis], 1 / RATE)
        _, response = signal.sosfreqz(butterworth(), frequencies, fs=RATE)
        gain = np.expand_dims(np.abs(response) ** 2, 1 - axis).astype(np.float32)

        def by_fft(counts: Array, gain: Array) -> Array:
            spectrum = self.xp.fft.rfft(self.cast(counts, self.xp.float32), None, axis)
            return self.xp.fft.irfft(spectrum * gain, counts.shape[axis], axis)

        return {"FFT": by_fft}, (self.cast(self.xp.round(x), self.xp.int16), self.put(gain))

    def listed(self, mask: Array, axis: int, count: int) -> tuple[Array, Array]:
        """The samples and channels, by time, of a mask that starts at sample 1."""
        places = self.flatnonzero(mask, count)
        channels, samples = mask.shape[1 - axis], mask.shape[axis]
        if axis == 1:
            places = self.sort(places % samples * channels + places // samples, 0)
        return places // channels + 1, places % channels

    def peak_finder(self, task: Task, mode: Mode) -> Function:
        axis, count = task.time_axis, len(task.saved("peaks.samples"))
        test = mode.elementwise(is_peak)

        def find(x: Array) -> tuple[Array, Array]:
            mask = test(cut(x, axis, 0, -2), cut(x, axis, 1, -1), cut(x, axis, 2, None))
            return self.listed(mask, axis, count)

        return find

    def peaks(self, task: Task, x: Array, mode: Mode) -> Recipes:
        return {"mask": self.peak_finder(task, mode)}, (x,)

    def crossings(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis, count = task.time_axis, len(task.saved("crossings.samples"))
        test = mode.elementwise(is_crossing)

        def find(x: Array) -> tuple[Array, Array]:
            return self.listed(test(cut(x, axis, 0, -1), cut(x, axis, 1, None)), axis, count)

        return {"mask": find}, (x,)

    def peaks_dedup(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis, count = task.time_axis, len(task.saved("peaks_dedup.samples"))
        find = self.peak_finder(task, mode)
        times = task.saved("peaks.samples")
        own = np.arange(len(times))
        reach = (np.searchsorted(times, times + WINDOW, "right") - own).max()

        def deduplicate(x: Array, own: Array, steps: Array) -> tuple[Array, Array]:
            samples, channels = find(x)
            values = x[samples, channels] if axis == 0 else x[channels, samples]
            other = self.xp.clip(own + steps, 0, len(samples) - 1)
            rows = channels // 2  # Of the probe. Those up to two apart are neighbours.
            rival = (abs(samples[other] - samples[:, None]) <= WINDOW) & (
                abs(rows[other] - rows[:, None]) <= 2
            )
            lead = values[:, None] - values[other]
            stronger = (lead > 0) | ((lead == 0) & (other < own))
            kept = self.flatnonzero(~(rival & stronger).any(axis=1), count)
            return samples[kept], channels[kept]

        steps = np.arange(-reach, reach + 1)
        return {"nearby pairs": deduplicate}, (x, self.put(own[:, None]), self.put(steps))

    def templates(self, task: Task, x: Array, mode: Mode) -> Recipes:
        axis = task.time_axis
        samples, labels = task.saved("templates.samples"), task.saved("templates.labels")
        counts = np.bincount(labels, minlength=len(task.saved("templates.means")))
        used = np.arange(counts.max()) < counts[:, None]
        starts = np.zeros(used.shape, np.int64)
        starts[used] = samples[np.argsort(labels, kind="stable")] - BEFORE
        times = np.clip(starts[:, :, None] + np.arange(WIDTH), 0, x.shape[axis] - 1)

        def accumulate(total: Function) -> Function:
            def run(x: Array, times: Array, used: Array, counts: Array) -> tuple[Array, Array]:
                # [units, spikes, width, channels], or [channels, units, spikes, width]
                windows = x[times] if axis == 0 else x[:, times]
                sums, squares = total(windows, used), total(windows * windows, used)
                means = sums / counts
                return means, squares - sums * means

            return run

        def by_sum(windows: Array, used: Array) -> Array:
            if axis == 0:
                return (windows * used[:, :, None, None]).sum(axis=1).swapaxes(1, 2)
            return (windows * used[:, :, None]).sum(axis=2).swapaxes(0, 1)

        def by_product(windows: Array, used: Array) -> Array:
            if axis == 0:
                sums = used[:, None] @ windows.reshape(*used.shape, -1)
                return sums.reshape(len(used), WIDTH, -1).swapaxes(1, 2)
            return (used[:, None] @ windows)[:, :, 0].swapaxes(0, 1)

        recipes = {"gather and sum": accumulate(by_sum)}
        if mode.whole is unchanged:  # A compiler fuses the sum with the gather, but not a product.
            recipes["gather and multiply"] = accumulate(by_product)
        divisors = np.maximum(counts, 1).astype(np.float32)[:, None, None]
        return recipes, (x, self.put(times), self.put(used.astype(np.float32)), self.put(divisors))
