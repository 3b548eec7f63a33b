"""SpikeInterface, from a file to its drift.

It reads the recording once, with detection and localisation in one pipeline. Its phase shift is the
faster one by FIR, and it tests channels and measures noise on 5 s, as spikefront does.
"""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spikeinterface as si
import torch
from spikeinterface import preprocessing
from spikeinterface.core.node_pipeline import ExtractDenseWaveforms, run_node_pipeline
from spikeinterface.sortingcomponents.motion import estimate_motion
from spikeinterface.sortingcomponents.peak_detection import detect_peak_methods
from spikeinterface.sortingcomponents.peak_localization import peak_localization_methods

from truth import Findings

TITLE = f"SpikeInterface {si.__version__}"
CHUNKS = ("100ms", "250ms", "500ms")
LOCALISERS: dict[str, tuple[str, dict[str, Any]]] = {
    "centre of mass": ("center_of_mass", {}),
    "grid convolution": ("grid_convolution", {}),
    "monopolar, least squares": ("monopolar_triangulation", {"optimizer": "least_square"}),
    "monopolar, log penalty": ("monopolar_triangulation", {}),
}


@dataclass(frozen=True)
class Search:
    found: Findings
    peaks: np.ndarray
    locations: np.ndarray
    seconds: float  # Without the setting up, which a short trial would overrate.


class SpikeInterface:
    def __init__(self, folder: Path, description: dict[str, Any], threads: int) -> None:
        self.folder, self.description, self.threads = folder, description, threads
        torch.set_num_threads(threads)

    def jobs(self, threads: int | None = None) -> dict[str, Any]:
        """Processes, because the localisers hold the interpreter's lock. Forks inherit what Numba
        has compiled."""
        return {"n_jobs": threads or self.threads, "mp_context": "fork", "progress_bar": False}

    def clean(self) -> None:
        """Opens the file, finds the bad channels and measures the noise."""
        stored = self.description
        neural = [channel for channel in stored["channels"] if channel["kind"] == "neural"]
        raw = si.read_binary(
            self.folder / stored["file"],
            stored["sample_rate"],
            stored["dtype"],
            len(stored["channels"]),
            gain_to_uV=neural[0]["gain"],
            offset_to_uV=0,
        ).select_channels([channel["column"] for channel in neural])
        raw.set_dummy_probe_from_locations(np.array([[c["x"], c["y"]] for c in neural], float))
        delays = [channel.get("delay", 0) for channel in neural]
        shifted = preprocessing.phase_shift(
            raw, inter_sample_shift=delays, dtype="float32", method="fir", n_taps=12
        )
        shifted.get_traces(end_frame=100)  # Compiles before any fork.
        bad, _ = preprocessing.detect_bad_channels(
            shifted, num_random_chunks=16, seed=0, job_kwargs=self.jobs()
        )
        filtered = preprocessing.bandpass_filter(shifted.remove_channels(bad), 300, 6000)
        self.recording = preprocessing.common_reference(filtered, operator="median")
        windows = {"num_chunks_per_segment": 16, "chunk_duration": "300ms", "seed": 0}
        self.noise = si.get_noise_levels(
            self.recording, return_in_uV=False, random_slices_kwargs=windows, **self.jobs()
        )

    def search(self, stop: int, localiser: str, chunk: str, threads: int | None = None) -> Search:
        part = self.recording.frame_slice(0, stop)
        method, settings = LOCALISERS[localiser]
        detect = detect_peak_methods["locally_exclusive"](part, noise_levels=self.noise)
        cut = ExtractDenseWaveforms(
            part, parents=[detect], ms_before=0.5, ms_after=0.5, return_output=False
        )
        place = peak_localization_methods[method](part, parents=[detect, cut], **settings)
        jobs = {"chunk_duration": chunk, **self.jobs(threads)}
        start = time.perf_counter()
        peaks, locations = run_node_pipeline(part, [detect, cut, place], jobs)
        seconds = time.perf_counter() - start
        columns = part.channel_ids[peaks["channel_index"]]
        found = Findings(peaks["sample_index"], columns, locations["y"])
        return Search(found, peaks, locations, seconds)

    def drift(self, search: Search) -> tuple[np.ndarray, np.ndarray]:
        """The times, and the displacements at each."""
        motion = estimate_motion(
            self.recording, search.peaks, search.locations, method="dredge_ap", device="cpu"
        )
        return motion.temporal_bins_s[0], motion.displacement[0]
