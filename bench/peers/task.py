"""What a peer is asked to do, and how its answer is held against spikefront's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

Array = Any  # Of whichever library is at work.

LAYOUTS = ("channel_major", "time_major")

# The settings of the cases in spikefront-bench.
HEIGHT = 48.5
WINDOW = 30
BEFORE = 30
WIDTH = 90
RATE = 30000
BAND = (300, 6000)
ORIGINS = {"fir": 6, "fir_long": 15}
WEIGHT = 0.03
SLOTS = 16
BASIS = np.full((5, WIDTH), 0.1, np.float32)
RADIUS = 75
REACH = 15

TF32 = "_tf32"  # Ends the name of a case in which the peers may round their factors to 10 bits.


def sites(channels: int) -> np.ndarray:
    row, column = np.divmod(np.arange(channels), 2)
    return np.stack([32 * column + 16 * (row % 2), 20 * row], axis=1)


@dataclass(frozen=True)
class Task:
    """One case in one layout. `answers` is what `spikefront-bench --answers` wrote."""

    case: str
    layout: str
    answers: Path

    @property
    def operation(self) -> str:
        return self.case.removesuffix(TF32)

    @property
    def exact(self) -> bool:
        return self.case == self.operation

    @property
    def time_axis(self) -> int:
        return 0 if self.layout == "time_major" else 1

    def saved(self, name: str) -> np.ndarray:
        array: np.ndarray = np.load(self.answers / f"{name}.npy", mmap_mode="r")
        return array

    def rows(self) -> list[np.ndarray]:
        """The channels that each channel is made from."""
        offsets = self.saved(f"{self.operation}.row_offsets")
        return np.split(self.saved(f"{self.operation}.row_channels"), offsets[1:-1])

    def traces(self) -> np.ndarray:
        """The input as `[samples, channels]`. The filter reads it rounded to int16."""
        return self.saved("mean.input")


@dataclass(frozen=True)
class Way:
    """One way to do a task. `run` is what is timed, and returns, as arrays of its library:

    mean, median, filter, matrix, local_median: traces in the task's layout
    fir, fir_long: those samples of the traces that have input for every tap
    peaks, crossings, peaks_dedup: samples and channels, by time
    templates: means and M2, each `[units, channels, width]`
    noise: a value per channel
    covariance, waveforms, features: what spikefront gives
    positions: x, y and z
    """

    name: str
    run: Callable[[], Any]


class Peer(Protocol):
    """A module `peer_NAME` has a class `Library` like this, made as `Library(device, threads)`."""

    title: str

    def ways(self, task: Task) -> Iterator[Way]:
        """Those that are quick to prepare first. None, for a case that the peer leaves out."""

    def wait(self, result: Any) -> None:
        """Returns when the work behind a result of `run` is done."""

    def to_numpy(self, array: Array) -> np.ndarray: ...

    def release_memory(self) -> None:
        """Hands unused memory back, for the peers that share the GPU."""


def check(task: Task, result: Any, to_numpy: Callable[[Array], np.ndarray]) -> None:
    """Raises AssertionError unless `result` agrees with spikefront's answer."""

    def agree(actual: Array, expected: np.ndarray, tolerance: float = 0) -> None:
        np.testing.assert_allclose(to_numpy(actual), expected, rtol=0, atol=tolerance)

    if task.case in ("peaks", "crossings", "peaks_dedup"):
        agree(result[0], task.saved(f"{task.case}.samples"))
        agree(result[1], task.saved(f"{task.case}.channels"))
    elif task.case == "templates":
        for actual, name in zip(result, ("means", "m2"), strict=True):
            expected = task.saved(f"templates.{name}")
            agree(actual, expected, 1e-5 * np.abs(expected).max())  # The sums' order differs.
    elif task.case == "noise":
        agree(result, task.saved("noise.output"), 1e-5)
    elif task.case == "positions":
        # A fit that has not settled can end elsewhere for a difference in the last bit.
        found = np.stack([to_numpy(values) for values in result], axis=1)
        misses = np.abs(found - task.saved("positions.output")).max(axis=1)
        np.testing.assert_array_less(np.quantile(misses, 0.99), 1)
    elif task.operation in ("covariance", "waveforms", "features"):
        expected = task.saved(f"{task.operation}.output")
        share = {"covariance": 1e-4, "waveforms": 0, "features": 1e-5}.get(task.case, 1e-2)
        agree(result, expected, share * np.abs(expected).max())
    else:
        # A filter by FFT wraps around, so its ends are not held against it.
        rows = slice(1000, -1000, 7) if task.case == "filter" else slice(None, None, 7)
        traces = result if task.time_axis == 0 else result.T
        expected = task.saved(f"{task.operation}.output")[ORIGINS.get(task.case, 0) :]
        if task.case in ORIGINS:
            expected = expected[: len(task.traces()) + 1 - task.saved(f"{task.case}.taps").shape[1]]
        tolerance = {"median": 0, "local_median": 0}.get(task.case, 1e-4 if task.exact else 0.1)
        if task.case == "filter":
            tolerance = 1e-3 * expected[rows].std()
        agree(traces[rows], expected[rows], tolerance)
