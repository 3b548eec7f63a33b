"""Kilosort 4, whole and its matching step alone, on the GPU if there is one.

Its defaults are those for Neuropixels 1.0, and correct a rigid drift, as the recording's is.
"""

import time
from pathlib import Path
from typing import Any

import kilosort
import numpy as np
import torch
from kilosort import spikedetect, template_matching
from kilosort.run_kilosort import compute_drift_correction, compute_preprocessing, initialize_ops

from sort_task import RATE, Recording, Result, Spikes

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
TITLE = f"Kilosort {kilosort.__version__}, {DEVICE}"
TOO_FEW_FOR_DRIFT = 64  # Channels. Its guide to the settings turns the correction off for these.
TEMPLATE_RADIUS = 100  # µm. Its own templates are local too; further channels would add only noise.


def probe_of(recording: Recording) -> dict[str, Any]:
    x, y = recording.sites().T.astype(np.float32)
    shanks = np.zeros(len(x), np.float32)
    return {"chanMap": np.arange(len(x)), "xc": x, "yc": y, "kcoords": shanks, "n_chan": len(x)}


def sort(recording: Recording, scratch: Path, threads: int) -> Result:
    torch.set_num_threads(threads)
    probe = probe_of(recording)
    settings = {"n_chan_bin": probe["n_chan"], "fs": RATE}
    if probe["n_chan"] <= TOO_FEW_FOR_DRIFT:
        settings["nblocks"] = 0
    start = time.perf_counter()
    kilosort.run_kilosort(
        settings, probe, filename=recording.traces, results_dir=scratch, device=DEVICE
    )
    return Result(TITLE, time.perf_counter() - start, Spikes.load(scratch))


def learn_templates(ops: dict[str, Any], batches: Any, truth: Spikes) -> torch.Tensor:
    """The mean whitened waveforms in Kilosort's temporal basis: (unit, component, channel)."""
    spike_counts = torch.as_tensor(np.bincount(truth.units), device=DEVICE).clamp(min=1)
    sums = torch.zeros(len(spike_counts), ops["Nchan"], ops["n_pcs"], device=DEVICE)
    window = np.arange(ops["nt"]) - ops["nt0min"] + ops["nt"]  # A batch is padded by nt.
    batch_of, offsets = np.divmod(truth.samples, ops["batch_size"])
    for batch in range(batches.n_batches):
        traces = batches.padded_batch_to_torch(batch, ops)
        samples = torch.as_tensor(offsets[batch_of == batch, None] + window, device=DEVICE)
        units = torch.as_tensor(truth.units[batch_of == batch], device=DEVICE)
        sums.index_add_(0, units, (traces[:, samples] @ ops["wPCA"].T).transpose(0, 1))
    means = sums / spike_counts[:, None, None]
    sites = torch.as_tensor(np.column_stack([ops["xc"], ops["yc"]]), device=DEVICE)
    strongest = means.square().sum(2).argmax(1)
    near = torch.cdist(sites[strongest], sites) <= TEMPLATE_RADIUS
    return (means * near[:, :, None]).transpose(1, 2).contiguous()


def match(recording: Recording, _scratch: Path, threads: int) -> Result:
    torch.set_num_threads(threads)
    probe = probe_of(recording)
    settings = kilosort.DEFAULT_SETTINGS | {"n_chan_bin": probe["n_chan"], "fs": RATE, "nblocks": 0}
    settings["filename"] = [recording.traces]
    ops, _ = initialize_ops(
        settings,
        probe,
        "int16",
        do_CAR=True,
        invert_sign=False,
        device=DEVICE,
        save_preprocessed_copy=False,
    )
    ops, batches, _ = compute_drift_correction(compute_preprocessing(ops, DEVICE), DEVICE)
    ops["wPCA"], _ = spikedetect.extract_wPCA_wTEMP(ops, batches, device=DEVICE)
    templates = learn_templates(ops, batches, Spikes.load(recording.truth))
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    start = time.perf_counter()
    spikes, _, _ = template_matching.extract(ops, batches, templates, device=DEVICE)
    return Result(TITLE, time.perf_counter() - start, Spikes(spikes[:, 0], spikes[:, 1]))
