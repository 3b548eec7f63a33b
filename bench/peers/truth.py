"""Holds what a program found against the truth of `spikefront simulate --faults`."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

# A peak stands for a true spike within this many samples, and µm of its channel's depth.
NEAR = np.array([12, 60])
MARGIN = 300  # Samples about saturation, gaps and light pulses, in which nothing counts.


@dataclass(frozen=True)
class Findings:
    samples: np.ndarray
    columns: np.ndarray
    depths: np.ndarray


@dataclass(frozen=True)
class Score:
    recall: float
    false_peaks: int
    depth_error: float  # The median, in µm.


class Truth:
    def __init__(self, folder: Path) -> None:
        def table(name: str) -> np.ndarray:
            file = folder / "truth" / name
            return np.genfromtxt(file, delimiter=",", names=True, dtype=None, encoding="utf-8")

        self.description = json.loads((folder / "recording.json").read_text(encoding="utf-8"))
        self.site_depths = np.array([c.get("y") for c in self.description["channels"]], float)
        self.stretches, self.drift = table("stretches.csv"), table("drift.csv")
        self.samples = np.load(folder / "truth/spike_times.npy")
        at_rest = table("units.csv")["y"][np.load(folder / "truth/spike_clusters.npy")]
        self.depths = at_rest + self.displacement(self.samples / self.description["sample_rate"])

    def displacement(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(times, self.drift["time"], self.drift["displacement"]))

    def count(self, samples: np.ndarray, stop: int) -> np.ndarray:
        """Whether each of the samples does."""
        counts: np.ndarray = samples < stop - MARGIN
        for stretch in self.stretches:
            first, last = stretch["start_sample"] - MARGIN, stretch["stop_sample"] + MARGIN
            counts &= (samples < first) | (samples >= last)
        return counts

    def score(self, found: Findings, stop: int) -> Score:
        """Of the samples before `stop`."""
        spikes = np.stack([self.samples, self.depths], axis=1) / NEAR
        peaks = np.stack([found.samples, self.site_depths[found.columns]], axis=1) / NEAR
        wanted = self.count(self.samples, stop)
        distances, nearest = KDTree(peaks).query(spikes[wanted], p=np.inf)
        hit = distances <= 1
        errors = np.abs(found.depths[nearest[hit]] - self.depths[wanted][hit])
        strays, _ = KDTree(spikes).query(peaks[self.count(found.samples, stop)], p=np.inf)
        return Score(hit.mean(), (strays > 1).sum(), np.median(np.nan_to_num(errors, nan=np.inf)))

    def drift_error(self, times: np.ndarray, displacements: np.ndarray) -> float:
        """The RMS in µm, less each depth's mean, which no estimate can know."""
        errors = displacements - self.displacement(times)[:, None]
        return float(np.sqrt(errors.var(axis=0).mean()))
