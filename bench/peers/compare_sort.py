#!/usr/bin/env python3
"""Times `spikefront sort` beside Kilosort 4 and SpikeInterface's Lupin on one generated recording,
and `spikefront match` beside Kilosort's matching step and wobble. Prints their peak memory and
their good units, which are the true ones found with an accuracy of 0.8 or more.
Example: bench/peers/compare_sort.py --channels 128 --threads 1 --only spikefront-cpu lupin

Each program runs in a process of its own, after a warm-up on a small recording. In sorting,
spikefront's time is its whole process; a peer has already imported, compiled and started CUDA.

In matching, each learns its templates from the true spike times, and only its pass through the
recording is timed, with reading and preprocessing. That recording does not drift, because the
peers' steps leave drift to an earlier one. Memory is always that of the whole process.

Sort about 120 s or more to compare good units: Kilosort splits no region of under 1,000 spikes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from generated import Design, count_good_units, make_or_reuse
from sort_task import Recording, Result, Spikes
from usage import Usage, measure

OURS = {"spikefront-cuda": "cuda", "spikefront-cpu": "cpu"}
PEERS = {
    "sort": {"kilosort": "peer_kilosort", "lupin": "peer_lupin"},
    "match": {"kilosort": "peer_kilosort", "wobble": "peer_lupin"},
}
CONTENDERS = list(OURS | PEERS["sort"] | PEERS["match"])
WARM_UP = Design(channels=32, seconds=10, drifts=False)
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


class Comparison:
    """Of one task, on one recording."""

    def __init__(self, options: argparse.Namespace, folder: Path, task: str) -> None:
        self.program, self.threads, self.task = options.program, options.threads, task
        name, seconds = (
            ("recording", options.seconds) if task == "sort" else ("still", options.match_seconds)
        )
        self.design = Design(options.channels, seconds, drifts=task == "sort", seed=options.seed)
        self.recording = make_or_reuse(folder / name, self.design, self.program)
        self.warm_up = make_or_reuse(folder / "warm-up", WARM_UP, self.program)
        self.results = folder / "results" / task

    def run_ours(self, device: str, out: Path, log: Path) -> tuple[Result, Usage]:
        def run(recording: Recording) -> Usage:
            shutil.rmtree(out)
            command = [self.program, self.task, recording.folder, "-o", out]
            command += ["--device", device, "--threads", str(self.threads)]
            if self.task == "match":
                command += ["--sorting", recording.truth, "--motion", "none"]
            return measure(command, log)

        run(self.warm_up)
        usage = run(self.recording)
        timings = json.loads((out / "run.json").read_bytes())["timings"]
        seconds = timings["match_s"] if self.task == "match" else usage.seconds
        return Result(f"spikefront, {device}", seconds, Spikes.load(out)), usage

    def run_peer(self, module: str, out: Path, log: Path) -> tuple[Result, Usage]:
        worker = Path(__file__).with_name("sort_worker.py")
        folders = self.warm_up.folder, self.recording.folder, out
        arguments = module, self.task, str(self.threads), *folders
        usage = measure([sys.executable, worker, *arguments], log)
        summary = json.loads((out / "summary.json").read_bytes())
        return Result(summary["title"], summary["seconds"], Spikes.load(out)), usage

    def run(self, name: str) -> tuple[Result, Usage] | None:
        """Or prints the end of the contender's output, if it fails."""
        out, log = self.results / name, self.results / f"{name}.log"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        try:
            if name in OURS:
                return self.run_ours(OURS[name], out, log)
            return self.run_peer(PEERS[self.task][name], out, log)
        except subprocess.CalledProcessError as error:
            ending = log.read_text(encoding="utf-8", errors="replace").splitlines()[-25:]
            print(f"{name} ended with {error.returncode}:", *ending, sep="\n", file=sys.stderr)
            return None

    def print_table(self, names: list[str]) -> bool:
        """Row by row, so that a run that is cut short keeps some. Tells whether all succeeded."""
        size = f"{self.design.channels} channels, {self.design.seconds:g} s"
        print(f"\n{self.task}: {size}, {self.threads} threads\n")
        print("| program | seconds | relative | host memory | GPU memory ", end="")
        print(f"| good units of {self.design.units} | units returned |")
        print("| --- |" + " ---: |" * 6, flush=True)
        times = []
        for name in names:
            if (outcome := self.run(name)) is None:
                print(f"| {name} | failed |" + " |" * 5, flush=True)
                continue
            result, usage = outcome
            times.append(result.seconds)
            gpu_memory = f"{usage.gpu_bytes / 1e9:.2f} GB" if usage.gpu_bytes else ""
            print(
                f"| {result.title} | {result.seconds:.2f} | {result.seconds / times[0]:.1f}× "
                f"| {usage.host_bytes / 1e9:.2f} GB | {gpu_memory} "
                f"| {count_good_units(self.recording, result.spikes)} "
                f"| {len(np.unique(result.spikes.units))} |",
                flush=True,
            )
        return len(times) == len(names)


def limit_threads(threads: int) -> None:
    """Of every process that is started from now on."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    os.environ.update({f"{pool}_NUM_THREADS": str(threads) for pool in THREAD_POOLS})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / "spikefront"
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--program", type=Path, default=built, help="the spikefront program")
    parser.add_argument("--task", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--channels", type=int, default=384)
    parser.add_argument("--seconds", type=float, default=120, help="of recording to sort")
    parser.add_argument("--match-seconds", type=float, default=60, help="of recording to match")
    parser.add_argument("--seed", type=int, default=0, help="of the recordings")
    parser.add_argument("--threads", type=int, default=cores)
    parser.add_argument("--folder", type=Path, help="keeps the recordings for reuse, and the logs")
    options = parser.parse_args()
    if not options.program.is_file():
        parser.error(f"there is no {options.program}: build it, or name it with --program")
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads must be from 1 to {cores}")
    if options.channels < 32:
        parser.error("--channels must be 32 or more, for Lupin to take a reference")
    if min(options.seconds, options.match_seconds) < 10:
        parser.error("--seconds and --match-seconds must be 10 or more, for enough spikes")
    options.program = options.program.resolve()
    return options


def main() -> int:
    options = parse_options()
    names = {
        task: [name for name in OURS | PEERS[task] if name in options.only] for task in options.task
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        comparisons = [Comparison(options, folder, task) for task in names if names[task]]
        limit_threads(options.threads)
        succeeded = [comparison.print_table(names[comparison.task]) for comparison in comparisons]
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main())
