"""SpikeInterface's sorter Lupin, and its matching step, wobble, alone.

Lupin has its defaults, with its motion correction turned on. That alone uses a GPU if there is one.
wobble gets the preprocessing and the templates' length and sparsity that Lupin would give it.
"""

import shutil
import time
from pathlib import Path

import spikeinterface as si
import torch
from spikeinterface import preprocessing, sorters
from spikeinterface.core.node_pipeline import run_node_pipeline
from spikeinterface.sortingcomponents.matching.wobble import WobbleMatch
from spikeinterface.sortingcomponents.tools import clean_templates

from generated import as_sorting, neuropixels_probe
from sort_task import GAIN, RATE, Recording, Result, Spikes

LIBRARY = f"SpikeInterface {si.__version__}"
LUPIN = sorters.get_default_sorter_params("lupin")


def open_with_jobs(recording: Recording, threads: int) -> si.BaseRecording:
    torch.set_num_threads(threads)
    si.set_global_job_kwargs(n_jobs=threads, mp_context="fork", progress_bar=False)
    channels = len(recording.sites())
    raw = si.read_binary(recording.traces, RATE, "int16", channels, gain_to_uV=GAIN, offset_to_uV=0)
    raw.set_probe(neuropixels_probe(channels))
    return raw


def sort(recording: Recording, scratch: Path, threads: int) -> Result:
    raw = open_with_jobs(recording, threads)
    # Lupin caches the traces as floats in shared memory, of which a container may have too little.
    fits = shutil.disk_usage("/dev/shm").free > 3 * raw.get_total_memory_size()
    start = time.perf_counter()
    sorting = sorters.run_sorter(
        "lupin",
        raw,
        scratch,
        verbose=True,
        apply_motion_correction=True,
        cache_preprocessing_mode="auto" if fits else "folder",
        seed=0,
    )
    seconds = time.perf_counter() - start
    spikes = sorting.to_spike_vector()
    found = Spikes(spikes["sample_index"], spikes["unit_index"])
    return Result(f"Lupin, {LIBRARY}", seconds, found)


def learn_templates(whitened: si.BaseRecording, truth: Spikes) -> si.Templates:
    sorting = as_sorting(truth)
    before, after = (round(LUPIN[side] * RATE / 1000) for side in ("ms_before", "ms_after"))
    means = si.estimate_templates(
        whitened, sorting.to_spike_vector(), sorting.unit_ids, before, after, return_in_uV=False
    )
    dense = si.Templates(means, RATE, before, is_in_uV=False, probe=whitened.get_probe())
    radius = LUPIN["template_radius_um"]
    near = si.compute_sparsity(
        dense, method="radius", radius_um=radius, peak_sign="neg", amplitude_mode="extremum"
    )
    return clean_templates(
        dense.to_sparse(near),
        sparsify_threshold=LUPIN["template_sparsify_threshold"],
        noise_levels=si.get_noise_levels(whitened, False, random_slices_kwargs={"seed": 0}),
        min_snr=LUPIN["template_min_snr_ptp"],
    )


def match(recording: Recording, _scratch: Path, threads: int) -> Result:
    filtered = preprocessing.bandpass_filter(
        open_with_jobs(recording, threads),
        LUPIN["freq_min"],
        LUPIN["freq_max"],
        ftype="bessel",
        filter_order=2,
        dtype="float32",
    )
    referenced = preprocessing.common_reference(filtered)
    radius = LUPIN["whitening_radius_um"]
    whitened = preprocessing.whiten(referenced, "float32", mode="local", radius_um=radius, seed=0)
    # The two halves of find_spikes_from_templates. The first convolves all pairs of templates,
    # which a short recording would overrate.
    wobble = WobbleMatch(whitened, learn_templates(whitened, Spikes.load(recording.truth)))
    start = time.perf_counter()
    spikes = run_node_pipeline(whitened, [wobble], {})
    seconds = time.perf_counter() - start
    wobble.clean()
    found = Spikes(spikes["sample_index"], spikes["cluster_index"])
    return Result(f"wobble, {LIBRARY}", seconds, found)
