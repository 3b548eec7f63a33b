#!/usr/bin/env python3
"""Times whole processes of `spikefront` on one cached file, each beside its yardstick:

- `detect` on the CPU with N threads, beside N processes of one thread at once, on a part each;
- `events` on the sync column, beside `detect` on its usual device.

Example: bench/scaling.py --seconds 300
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

Command = list[str]


def seconds_for(program: Path, commands: list[Command]) -> float:
    """All run at once, each into a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        processes = [
            subprocess.Popen(
                [program, *command, "--quiet", "-o", Path(folder, str(index))],
                stderr=subprocess.PIPE,
                text=True,
            )
            for index, command in enumerate(commands)
        ]
        messages = [process.communicate()[1] for process in processes]
        seconds = time.perf_counter() - start
    for process, message in zip(processes, messages, strict=True):
        if process.returncode != 0:
            sys.exit(message)
    return seconds


def cases(recording: Path, seconds: float, threads: int) -> dict[str, list[Command]]:
    detect = ["detect", str(recording), "--no-clean"]
    on_cpu = [*detect, "--device", "cpu", "--threads"]
    bounds = [str(seconds * part / threads) for part in range(threads + 1)]
    parts = [["--start", bounds[part], "--stop", bounds[part + 1]] for part in range(threads)]
    return {
        "threads": [[*on_cpu, str(threads)]],
        "processes": [[*on_cpu, "1", *part] for part in parts],
        "events": [["events", str(recording), "--channels", "sync", "--bit", "6"]],
        "detect": [detect],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = Path(__file__).resolve().parents[1] / "build" / "bin" / "spikefront"
    parser.add_argument("--program", type=Path, default=built, help="the spikefront program")
    parser.add_argument("--seconds", type=float, default=300, help="of recording")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--trials", type=int, default=3)
    options = parser.parse_args()
    if not options.program.is_file():
        parser.error(f"there is no {options.program}: build it, or name it with --program")
    if min(options.threads, options.trials) < 1:
        parser.error("--threads and --trials must be 1 or more")

    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "recording")
        size = ["--columns", "385", "--seconds", str(options.seconds), "--faults"]
        subprocess.run([options.program, "simulate", *size, "--quiet", "-o", recording], check=True)
        os.sync()  # Else the writing back competes with the runs.
        commands = cases(recording, options.seconds, options.threads)
        # The cases take turns, so that a slow spell of the machine falls on all.
        trials = [
            {name: seconds_for(options.program, each) for name, each in commands.items()}
            for _ in range(options.trials)
        ]
    threads, processes, events, detect = (
        statistics.median(trial[name] for trial in trials) for name in commands
    )
    print(
        f"detect with {options.threads} threads: {threads:.2f} s, which is "
        f"{processes / threads:.0%} of the speed of {options.threads} processes "
        f"({processes:.2f} s)\n"
        f"events: {events:.2f} s, which is {events / detect:.2f} times detect ({detect:.2f} s)"
    )


if __name__ == "__main__":
    main()
