"""Runs one peer's `sort` or `match` for compare_sort.py, in a process of its own."""

import importlib
import json
import sys
import tempfile
from pathlib import Path

from sort_task import Recording, Result


def work(module: str, task: str, threads: int, warm_up: Path, recording: Path, out: Path) -> None:
    run = getattr(importlib.import_module(module), task)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        # One job keeps the compiling in this process, from which later forks inherit it.
        run(Recording(warm_up), Path(scratch, "warm-up"), 1)
        result: Result = run(Recording(recording), Path(scratch, "timed"), threads)
        result.spikes.save(out)
    summary = {"title": result.title, "seconds": result.seconds}
    (out / "summary.json").write_text(json.dumps(summary), encoding="utf-8")


if __name__ == "__main__":
    work(sys.argv[1], sys.argv[2], int(sys.argv[3]), *map(Path, sys.argv[4:]))
