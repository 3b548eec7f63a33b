#!/usr/bin/env python3
"""Compares the reading of a `.cbin` with mtscomp's own, and times `spikefront detect` on it and on
the plain file, from a cold cache and a warm one.
Example: bench/peers/compare_archive.py --seconds 60

First mtscomp compresses a small file with each of its options, and the bytes that spikefront reads
must be the plain file's. Each time is the best of three, and includes opening the file. mtscomp
inflates its chunks on a pool of threads, as it does to expand a file, but writes nothing.

"Cold" means that the file was dropped from the page cache. That does nothing on a file system in
memory, so the time that `cat` would take is printed too: give `--folder` a place on a real disk.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import mtscomp
import numpy as np

RATE = 30000
COLUMNS = 385
TRIALS = 3


def compress(plain: Path, columns: int, dtype: str, **settings: Any) -> Path:
    settings |= {"sample_rate": RATE, "n_channels": columns, "dtype": dtype}
    mtscomp.compress(plain, quiet=True, check_after_compress=False, **settings)
    return plain.with_suffix(".cbin")


def read_ours(programs: Path, *arguments: Path | int) -> float:
    return float(subprocess.check_output([programs / "read-frames", *map(str, arguments)]))


def read_theirs(archive: Path, threads: int) -> float:
    start = time.perf_counter()
    reader = mtscomp.Reader(cache_size=1)
    reader.open(archive)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda chunk: reader.read_chunk(*chunk).size, reader.iter_chunks()))
    reader.close()
    return time.perf_counter() - start


def check_options(programs: Path, folder: Path) -> None:
    """The values fill the integer types, so that differences wrap, and are exact as floats."""
    random = np.random.default_rng(0)
    plain = folder / "options.bin"
    dtypes = ("int16", "uint16", "int32", "float32", "float64")
    choices = list(itertools.product(dtypes, "FC", (True, False), (True, False), (0.01, 0.037, 1)))
    for dtype, order, in_time, in_space, duration in choices:
        columns = int(random.integers(1, 40))
        bound = 2**20 if dtype.startswith("float") else 2**31
        random.integers(-bound, bound, (2500, columns)).astype(dtype).tofile(plain)
        settings = {"chunk_order": order, "do_time_diff": in_time, "do_spatial_diff": in_space}
        archive = compress(plain, columns, dtype, chunk_duration=duration, n_threads=1, **settings)
        read_ours(programs, archive, 2, int(random.integers(1, 2500)), plain)
    print(f"The bytes are equal with all {len(choices)} combinations of mtscomp's options.")


def cat(file: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["cat", file], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def detect(options: argparse.Namespace, file: Path, device: str) -> float:
    command = [options.programs / "spikefront", "detect", file, "-o", f"{file}.out", "--overwrite"]
    command.append("--no-clean")  # Its fits would hide what reading costs.
    start = time.perf_counter()
    subprocess.run([*command, "--device", device, "--quiet"], check=True)
    return time.perf_counter() - start


def best(measure: Callable[[], float], cold: Path | None = None) -> float:
    times = []
    for _ in range(TRIALS):
        if cold:
            with cold.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        times.append(measure())
    return min(times)


def compare_reading(options: argparse.Namespace, plain: Path, archive: Path) -> None:
    read_ours(options.programs, archive, max(options.threads), RATE, plain)
    megabytes = plain.stat().st_size / 1e6
    print("\n| threads | spikefront, MB/s | mtscomp, MB/s | ratio |\n|---|---|---|---|")
    for threads in options.threads:
        ours = megabytes / best(partial(read_ours, options.programs, archive, threads, RATE))
        theirs = megabytes / best(partial(read_theirs, archive, threads))
        print(f"| {threads} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.1f} |", flush=True)


def compare_detecting(options: argparse.Namespace, plain: Path, archive: Path) -> None:
    print("\n| device | file | MB | cold cat, s | cold detect, s | warm detect, s |")
    print("|---|---|---|---|---|---|")
    cats = {file: best(partial(cat, file), cold=file) for file in (plain, archive)}
    for device in options.devices:
        for file in (plain, archive):
            run = partial(detect, options, file, device)
            times = " | ".join(f"{t:.2f}" for t in (cats[file], best(run, cold=file), best(run)))
            megabytes = file.stat().st_size / 1e6
            print(f"| {device} | {file.suffix} | {megabytes:.0f} | {times} |", flush=True)
        if len({Path(f"{file}.out/peaks.npy").read_bytes() for file in (plain, archive)}) > 1:
            sys.exit("the peaks of the two forms differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default="build/bin", help="their folder")
    parser.add_argument("--seconds", type=float, default=32, help="of 385 columns: 23 MB each")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, os.cpu_count()])
    parser.add_argument("--devices", nargs="+", default=["auto"], help="as for --device")
    parser.add_argument("--folder", type=Path, help="where the files go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        check_options(options.programs, Path(name))
        folder = Path(name) / "recording"
        command = [options.programs / "spikefront", "simulate", "-o", folder, "--quiet"]
        command += ["--columns", str(COLUMNS), "--seconds", str(options.seconds)]
        subprocess.run(command, check=True)
        plain = folder / "traces.bin"
        archive = compress(plain, COLUMNS, "int16")
        compare_reading(options, plain, archive)
        compare_detecting(options, plain, archive)


if __name__ == "__main__":
    main()
