#!/usr/bin/env python3
"""Times `spikefront detect` beside SpikeInterface, from a simulated file with faults to its
cleaned, detected and placed spikes and their drift, and scores both against the truth.
Example: bench/peers/compare_detect.py --threads 2

spikefront's time is its whole process, with blanking, templates and the report. SpikeInterface is
already imported and compiled. A short trial chooses its chunk length, and its fastest localisation
that is as accurate as spikefront's. It also runs with its fastest of all.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peer_spikeinterface import CHUNKS, LOCALISERS, TITLE, SpikeInterface
from truth import Findings, Truth

TRIAL_SECONDS = 0.5  # Of recording, for each thread.
AS_ACCURATE = 1.25  # Times spikefront's error in depth.
MOST_RECALL_LOST = 0.01


@dataclass(frozen=True)
class Run:
    title: str
    seconds: float
    found: Findings
    drift: tuple[np.ndarray, np.ndarray]


def run_ours(options: argparse.Namespace, folder: Path, device: str) -> Run:
    out = folder / device
    command = [options.program, "detect", folder / "recording", "-o", out, "--overwrite"]
    command += ["--quiet", "--device", device, "--threads", str(options.threads)]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if finished.returncode != 0:
            sys.exit(finished.stderr)
    peaks, depths = np.load(out / "peaks.npy"), np.load(out / "peak_locations.npy")["y"]
    motion = out / "motion"
    return Run(
        f"spikefront, {device}",
        statistics.median(times),
        Findings(peaks["sample_index"], peaks["channel_index"], depths),
        (np.load(motion / "temporal_bins_s_seg0.npy"), np.load(motion / "displacement_seg0.npy")),
    )


def choose(peer: SpikeInterface, truth: Truth, ours: Findings) -> tuple[str, list[str]]:
    """The chunk length; and the localisers to run, of which the first is the one to compare."""
    rate = truth.description["sample_rate"]
    stop = min(round(max(TRIAL_SECONDS * peer.threads, 2) * rate), truth.description["samples"])
    peer.clean()
    for localiser in LOCALISERS:  # In this process, so that its imports and compiling last.
        peer.search(1000, localiser, CHUNKS[0], threads=1)
    chunk = min(CHUNKS, key=lambda chunk: peer.search(stop, "centre of mass", chunk).seconds)
    trials = {name: peer.search(stop, name, chunk) for name in LOCALISERS}
    errors = {name: truth.score(trial.found, stop).depth_error for name, trial in trials.items()}
    our_error = truth.score(ours, stop).depth_error

    print(f"On the first {stop / rate:g} s, spikefront's error in depth is {our_error:.2f} µm.")
    for name, trial in trials.items():
        print(f"By {name}, {TITLE}'s is {errors[name]:.2f} µm, in {trial.seconds:.2f} s.")
    by_speed = sorted(trials, key=lambda name: trials[name].seconds)
    limit = max(AS_ACCURATE * our_error, min(errors.values()))
    accurate = next(name for name in by_speed if errors[name] <= limit)
    return chunk, list(dict.fromkeys([accurate, by_speed[0]]))


def run_theirs(peer: SpikeInterface, localiser: str, chunk: str) -> Run:
    start = time.perf_counter()
    peer.clean()
    search = peer.search(peer.recording.get_num_samples(), localiser, chunk)
    drift = peer.drift(search)
    return Run(f"{TITLE}, {localiser}", time.perf_counter() - start, search.found, drift)


def print_table(runs: list[Run], truth: Truth) -> None:
    def places(run: Run) -> set[tuple[int, int]]:
        return set(zip(run.found.samples.tolist(), run.found.columns.tolist(), strict=True))

    print(
        "| program | seconds | relative | recall | false peaks | error in depth | in drift |",
        end="",
    )
    print(" peaks as in the first row |\n| --- |" + " ---: |" * 7)
    for run in runs:
        score = truth.score(run.found, truth.description["samples"])
        shared = len(places(run) & places(runs[0])) / len(run.found.samples)
        print(
            f"| {run.title} | {run.seconds:.2f} | {run.seconds / runs[0].seconds:.1f}× "
            f"| {score.recall:.2%} | {score.false_peaks:,} | {score.depth_error:.2f} µm "
            f"| {truth.drift_error(*run.drift):.2f} µm | {shared:.1%} |"
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / "spikefront"
    parser.add_argument("--program", type=Path, default=built, help="the spikefront program")
    parser.add_argument("--seconds", type=float, default=60, help="of recording")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--cuda", action="store_true", help="also run spikefront on the GPU")
    options = parser.parse_args()
    if not options.program.is_file():
        parser.error(f"there is no {options.program}: build it, or name it with --program")
    if options.threads < 1:
        parser.error("--threads must be 1 or more")
    if options.seconds < 10:
        parser.error("--seconds must be 10 or more, for a drift")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "recording")
        size = ["--columns", "385", "--seconds", str(options.seconds), "--faults"]
        subprocess.run([options.program, "simulate", *size, "--quiet", "-o", recording], check=True)
        truth = Truth(recording)
        devices = ["cpu", "cuda"] if options.cuda else ["cpu"]
        ours = [run_ours(options, Path(folder), device) for device in devices]
        peer = SpikeInterface(recording, truth.description, options.threads)
        chunk, localisers = choose(peer, truth, ours[0].found)
        theirs = [run_theirs(peer, localiser, chunk) for localiser in localisers]

    print(f"\n384 channels, {options.seconds:g} s, {options.threads} threads, chunks of {chunk}\n")
    print_table(ours + theirs, truth)
    stop = truth.description["samples"]
    our_recall, their_recall = (truth.score(runs[0].found, stop).recall for runs in (ours, theirs))
    return 0 if our_recall >= their_recall - MOST_RECALL_LOST else 1


if __name__ == "__main__":
    sys.exit(main())
