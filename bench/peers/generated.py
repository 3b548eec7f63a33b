"""Makes a Neuropixels 1.0 recording with SpikeInterface's generator, and scores sortings of it.

The neurons and the noise are the generator's defaults. Spikes also vary in size, by 10%.
"""

import json
import os
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import spikeinterface.core as si
from probeinterface import Probe
from spikeinterface.comparison import compare_sorter_to_ground_truth
from spikeinterface.generation import generate_drifting_recording
from spikeinterface.preprocessing import scale

from sort_task import GAIN, RATE, Recording, Spikes

DRIFT = 20  # µm either way, in one rigid zigzag.
DRIFT_STEP = 2  # µm. The generator computes and holds every unit on every channel at each step.
GOOD_ACCURACY = 0.8
TOLERANCE_MS = 0.4


@dataclass(frozen=True)
class Design:
    channels: int
    seconds: float
    drifts: bool
    seed: int = 0

    @property
    def units(self) -> int:
        return self.channels * 5 // 4


def neuropixels_probe(channels: int) -> Probe:
    """Built here, because probeinterface would download it."""
    site = np.arange(channels)
    probe = Probe()
    probe.set_contacts(np.column_stack([np.take([27, 59, 11, 43], site % 4), site // 2 * 20.0]))
    probe.set_device_channel_indices(site)
    return probe


def write_recording(recording: Recording, design: Design, program: Path) -> None:
    probe = neuropixels_probe(design.channels)
    still, drifting, sorting = generate_drifting_recording(
        num_units=design.units,
        duration=design.seconds,
        sampling_frequency=RATE,
        probe=probe,
        generate_displacement_vector_kwargs={
            "drift_start_um": [0, DRIFT],
            "drift_stop_um": [0, -DRIFT],
            "drift_step_um": DRIFT_STEP if design.drifts else 2 * DRIFT,
            "motion_list": [{"drift_mode": "zigzag", "period_s": design.seconds}],
        },
        amplitude_std=0.1,
        seed=design.seed,
    )
    counts = scale(drifting if design.drifts else still, gain=1 / GAIN).astype("int16", round=True)
    jobs = {"n_jobs": len(os.sched_getaffinity(0)), "mp_context": "fork", "progress_bar": False}
    si.write_binary_recording(counts, recording.traces, add_file_extension=False, **jobs)
    np.savetxt(recording.geometry, probe.contact_positions, "%g", ",")
    spikes = sorting.to_spike_vector()
    Spikes(spikes["sample_index"], spikes["unit_index"]).save(recording.truth)

    command = [str(program), "info", str(recording.traces), "--json", "--rate", str(RATE)]
    command += ["--columns", str(design.channels), "--gain", str(GAIN)]
    description = json.loads(subprocess.check_output([*command, "--probe", recording.geometry]))
    description["file"] = recording.traces.name  # So that the folder can be moved.
    (recording.folder / "recording.json").write_text(json.dumps(description), encoding="utf-8")


def make_or_reuse(folder: Path, design: Design, program: Path) -> Recording:
    recording, stamp, wanted = Recording(folder), folder / "design.json", json.dumps(asdict(design))
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        write_recording(recording, design, program)
        stamp.write_text(wanted, encoding="utf-8")
    return recording


def as_sorting(spikes: Spikes) -> si.NumpySorting:
    return si.NumpySorting.from_samples_and_labels([spikes.samples], [spikes.units], RATE)


def count_good_units(recording: Recording, found: Spikes) -> int:
    """Each true unit is paired with at most one that was found."""
    if len(found.samples) == 0:
        return 0
    truth = as_sorting(Spikes.load(recording.truth))
    comparison = compare_sorter_to_ground_truth(truth, as_sorting(found), delta_time=TOLERANCE_MS)
    return int(comparison.count_well_detected_units(GOOD_ACCURACY))
