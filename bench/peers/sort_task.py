"""What compare_sort.py and the peers' processes hand each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

RATE = 30_000
GAIN = 2.34375  # µV for each count.


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.traces = folder / "traces.bin"
        self.geometry = folder / "geom.csv"
        self.truth = folder / "truth"

    def sites(self) -> np.ndarray:
        return np.loadtxt(self.geometry, delimiter=",")


@dataclass(frozen=True)
class Spikes:
    """Stored under phy's names."""

    samples: np.ndarray
    units: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> Self:
        names = "spike_times.npy", "spike_clusters.npy"
        return cls(*(np.load(folder / name).ravel().astype(np.int64) for name in names))

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        np.save(folder / "spike_times.npy", self.samples.astype(np.int64))
        np.save(folder / "spike_clusters.npy", self.units.astype(np.int32))


@dataclass(frozen=True)
class Result:
    title: str
    seconds: float
    spikes: Spikes
