#!/usr/bin/env python3
"""Runs spikefront and its peers on the same data, checks that their answers agree, and writes
peers-DEVICE.md, .svg and .json. Example: bench/peers/compare.py --device cuda -o results"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import report
from task import LAYOUTS, TF32, Task
from worker import READY, Outcome, work

GROUPS = {
    "core": ["mean", "median", "peaks", "crossings", "peaks_dedup", "templates", "filter", "noise"],
    "cleaning": ["fir", "fir_long", "matrix", "local_median", "covariance"],
    "spikes": ["waveforms", "features", "positions"],
    "tf32": ["matrix" + TF32, "covariance" + TF32],
}
CASES = [case for group in GROUPS.values() for case in group]

# Each peer, with the number of processes that share its tasks while they are compiled. An
# even number gives each process one layout.
PEERS = {"cuda": {"torch": 10, "cupy": 2, "jax": 4}, "cpu": {"numpy": 1}}

METHOD = (
    "Times in ms on {machine}, for 384 channels × {samples:,} samples of `float`. spikefront's is "
    "the median call of `spikefront-bench`. A peer's is the best batch of calls back to back, by "
    "the fastest of its ways whose answer agrees with spikefront's."
)


def run_ours(options: argparse.Namespace, answers: Path) -> tuple[dict[str, Any], list[Outcome]]:
    # The first two save the input, and the candidates.
    operations = {"mean", "peaks", *(case.removesuffix(TF32) for case in options.cases)}
    command = [
        options.bench,
        f"--benchmark_filter=^{options.device}/({'|'.join(operations)})/",
        "--benchmark_format=json",
        *("--samples", options.samples, "--threads", options.threads, "--answers", answers),
    ]
    finished = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=False)
    if not finished.stdout:
        sys.exit(f"{options.bench} gave no results")
    results = json.loads(finished.stdout)
    outcomes = []
    for result in results["benchmarks"]:
        if "x_limit" not in result:
            sys.exit(f"{result['name']}: {result.get('error_message', result.get('skip_message'))}")
        _, operation, layout = result["name"].split("/")[:3]
        cases = [case for case in options.cases if case.removesuffix(TF32) == operation]
        outcomes += [Outcome(report.OURS, case, layout, "", result["real_time"]) for case in cases]
    return results["context"], sorted(outcomes, key=lambda outcome: CASES.index(outcome.case))


class Worker:
    def __init__(self, peer: str, tasks: list[Task], *settings: Any) -> None:
        self.peer, self.tasks = peer, tasks
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=work, args=(peer, tasks, *settings, far_end))
        self.process.start()
        far_end.close()

    def collect(self, outcomes: list[Outcome], deadline: float) -> bool:
        """Takes outcomes until the worker is ready. One that dies or hangs loses only its own."""
        with suppress(EOFError, OSError):
            while self.pipe.poll(max(deadline - time.time(), 0)):
                if (message := self.pipe.recv()) == READY:
                    return True
                outcomes.append(message)
        self.process.kill()
        problem = "its process failed, or ran out of time"
        outcomes += [Outcome(self.peer, t.case, t.layout, "", problem=problem) for t in self.tasks]
        return False


def run_peers(options: argparse.Namespace, answers: Path, threads: int) -> list[Outcome]:
    """All prepare at once. Then one is timed at a time, while the others sleep."""
    tasks = [Task(case, layout, answers) for case in options.cases for layout in LAYOUTS]
    deadline = time.time() + options.seconds
    workers = []
    for peer in options.peers or PEERS[options.device]:
        count = min(PEERS[options.device].get(peer, 1), len(tasks))
        for first in range(count):
            workers.append(Worker(peer, tasks[first::count], options.device, threads, deadline))
    outcomes: list[Outcome] = []
    try:
        for worker in [each for each in workers if each.collect(outcomes, deadline + 10)]:
            with suppress(OSError):
                worker.pipe.send("go")
            worker.collect(outcomes, time.time() + options.seconds)
    finally:
        for worker in workers:
            worker.process.kill()
    return outcomes


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / "spikefront-bench"
    parser.add_argument("--bench", type=Path, default=built, help="the spikefront-bench program")
    parser.add_argument("--device", choices=PEERS, default="cuda")
    parser.add_argument("--peers", nargs="+", help="by default, all for the device")
    parser.add_argument("--cases", nargs="+", choices=[*GROUPS, *CASES], help="or groups of them")
    parser.add_argument("--samples", type=int, default=300000)
    parser.add_argument("--threads", type=int, default=0, help="0 means all cores")
    parser.add_argument("--seconds", type=float, default=300, help="for the peers to compile in")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    options = parser.parse_args()
    if not options.bench.is_file():
        parser.error(f"there is no {options.bench}: build it, or name it with --bench")
    chosen = options.cases or (GROUPS if options.device == "cuda" else ["core"])
    options.cases = [case for name in chosen for case in GROUPS.get(name, [name])]
    return options


def main() -> int:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as answers:
        context, outcomes = run_ours(options, Path(answers))
        outcomes += run_peers(options, Path(answers), int(context["threads"]))

    on_cpu = f"{context['cpu']} with {context['threads']} threads"
    machine = context["gpu"] if options.device == "cuda" else on_cpu
    best = report.best_times(outcomes)
    text = f"{METHOD.format(machine=machine, samples=options.samples)}\n\n{report.table(best)}"
    if options.device == "cpu":
        text += f"\n{report.table_of_ways(outcomes)}"
    stem = options.output / f"peers-{options.device}"
    stem.with_suffix(".json").write_text(json.dumps([asdict(o) for o in outcomes], indent=1))
    stem.with_suffix(".md").write_text(text, encoding="utf-8")
    print(text)
    failures = [outcome for outcome in outcomes if outcome.problem]
    for f in failures:
        print(f"{f.peer}, {f.case}, {f.layout}, {f.way}: {f.problem}", file=sys.stderr)
    report.draw(best, machine, stem.with_suffix(".svg"))
    return 0 if all(f.peer in best.get((f.case, f.layout), {}) for f in failures) else 1


if __name__ == "__main__":
    sys.exit(main())
