import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np

CHANNELS = 24
POSITIONS = np.array([[32.0 * (c % 2), 20.0 * (c // 2)] for c in range(CHANNELS)])
TWO_UNIT_POSITIONS = np.c_[np.zeros(8), 20.0 * np.arange(8)]
OPENING = dict(columns=8, rate=30000, gain=2, probe="linear:20")


def run_program(*arguments: object) -> str:
    """Runs the command that came with the package."""
    program = shutil.which("spikefront", path=sysconfig.get_path("scripts")) or "spikefront"
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_in(folder: Path | str) -> dict[str, bytes]:
    """All but run.json, which holds timings."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(f.relative_to(folder)): f.read_bytes() for f in files if f.name != "run.json"}


def firing():
    """Counts in which units 4 and 9 have troughs of 150 and 100 on channels 2 and 5."""
    x = np.random.default_rng(0).normal(0, 5, (60000, 8))
    samples = np.arange(200, 59000, 211)
    ids = np.where(np.arange(len(samples)) % 2 == 0, 4, 9)
    time = np.arange(-15, 16) / 4
    shape = (time**2 - 1) * np.exp(-(time**2) / 2)
    for sample, unit in zip(samples, ids, strict=True):
        channel, size = (2, 150) if unit == 4 else (5, 100)
        x[sample - 15 : sample + 16] += size * np.outer(shape, 0.5 ** abs(np.arange(8) - channel))
    return x.round().astype(np.int16), samples, ids


def stored(samples: int = 6000, seed: int = 0) -> Any:
    """Counts, with spikes that reach neighbouring channels."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 10, (samples, CHANNELS))
    shape = -150 * np.exp(-(np.arange(-10, 11) ** 2) / 10)
    for sample in range(100, samples - 100, 170):
        distances = np.linalg.norm(POSITIONS - random.choice(POSITIONS), axis=1)
        x[sample - 10 : sample + 11] += np.outer(shape, np.exp(-distances / 40))
    return x.round().astype(np.int16)


def assert_same(actual: Any, expected: Any) -> None:
    np.testing.assert_array_equal(actual, expected, strict=True)


def write_spikeglx(simulation: Path, folder: Path, **more: object) -> Path:
    """32 simulated columns, as the first channels that a Neuropixels 1.0 probe has saved."""
    folder.mkdir()
    frames = np.fromfile(simulation / "traces.bin", "int16").reshape(-1, 32)
    frames = np.c_[frames, np.zeros(len(frames), "int16")]
    binary = folder / "run_g0_t0.imec0.ap.bin"
    frames.tofile(binary)
    settings = "".join(f"({c} 0 0 500 250 1)" for c in range(384))
    names = "".join(f"(AP{c};{c}:{c})" for c in range(32))
    sites = "".join(f"(0:{(27, 59, 11, 43)[c % 4]}:{c // 2 * 20}:1)" for c in range(32))
    meta = {
        "typeThis": "imec",
        "fileName": binary.name,
        "fileSizeBytes": frames.nbytes,
        "fileTimeSecs": len(frames) / 30000,
        "firstSample": 0,
        "imSampRate": 30000,
        "imAiRangeMax": 0.6,
        "imAiRangeMin": -0.6,
        "imMaxInt": 512,
        "imDatPrb_type": 0,
        "imDatPrb_pn": "NP1000",
        "acqApLfSy": "384,384,1",
        "snsApLfSy": "32,0,1",
        "nSavedChans": 33,
        "snsSaveChanSubset": "0:31,768",
        "~imroTbl": f"(0,384){settings}",
        "~snsChanMap": f"(384,384,1){names}(SY0;768:768)",
        "~snsGeomMap": f"(NP1000,1,0,70){sites}",
    } | more
    binary.with_suffix(".meta").write_text("".join(f"{k}={v}\n" for k, v in meta.items()))
    return folder
