"""Whole recordings. Options have the names, units and defaults of the program's flags."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import Band, edges_of, integers, numbers
from ._listener import Listener
from ._result import (
    Folder,
    PathLike,
    Result,
    Scratch,
    folder_of_segment,
    prefix_of_segment,
    refuse_other_segments,
)
from ._sources import describe, frames_of
from ._spikes import Polarity

Recording: TypeAlias = Any
"""A recording of SpikeInterface."""
PhaseShift: TypeAlias = Literal["auto", "np1", "np2", "none"]
Reference: TypeAlias = Literal["median", "mean", "none"]

_FILE_OPTIONS = "stream", "join", "columns", "rate", "dtype", "gain", "header_bytes", "probe"


def detect(
    recording: PathLike | Sequence[PathLike] | Recording,
    *,
    threshold: float = 5,
    noise: PathLike | ArrayLike | None = None,
    polarity: Polarity = "negative",
    radius: float = 50,
    window_ms: float = 1,
    method: Literal["threshold", "matched"] = "threshold",
    preset: Literal["spikeinterface"] | None = None,
    locate: Literal["point", "centre", "none"] | None = None,
    waveforms: bool = False,
    features: int = 0,
    before_ms: float = 1,
    after_ms: float = 2,
    clean: bool = False,
    phase_shift: PhaseShift | None = None,
    drop_bad: bool = False,
    blank: bool = False,
    rail: float | None = None,
    exclude: PathLike | ArrayLike | None = None,
    band: Band | Literal["none"] | None = None,
    reference: Reference | None = None,
    per_shank: bool = False,
    local_um: tuple[float, float] | None = None,
    bad: ArrayLike = (),
    stream: str | None = None,
    join: bool = False,
    columns: int | None = None,
    rate: float | None = None,
    dtype: DTypeLike | None = None,
    gain: float | None = None,
    header_bytes: int | None = None,
    probe: PathLike | None = None,
    start: float = 0,
    stop: float | None = None,
    part: tuple[int, int] | None = None,
    device: str = "auto",
    threads: int = 0,
    chunk_ms: float | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    csv: bool = False,
    quiet: bool = False,
) -> Result:
    """Finds the spikes of a recording, as `spikefront detect` does.

    Each option is that command's flag, which `spikefront detect --help` explains. None leaves the
    choice to the recording, and "none" turns a step off.

    Args:
        recording: A path, a list of paths to join, or a recording of SpikeInterface. Each segment
            of that is a run of its own. The options from `stream` to `probe` are only for paths.
        noise: A level for each column, or a file of them. By default it is measured.
        exclude: Rows of (start, stop) in seconds to blank, or a file of them.
        band: (low, high) in Hz, or one number for a high-pass.
        bad: Further bad channels, by their index from 0.
        part: (i, n), for the i-th of n equal ranges.
        output: A folder for the files. Without it they are temporary, until `Result.save`.
        quiet: Shows no progress.
    """
    options = dict(locals())
    del options["recording"]
    scratch = Scratch()
    _settle(options, scratch)
    if paths := _paths_of(recording):
        inputs = [_core.Input.from_files(paths, options)]
    else:
        for name in _FILE_OPTIONS:
            if options[name] is not None and options[name] is not False:
                raise TypeError(f"{name} is only for paths: change the recording itself instead")
        description = describe(recording, bad)
        inputs = [frames_of(recording, description, i) for i in _segments(recording, exclude)]

    root = scratch.path / "result" if output is None else output
    refuse_other_segments(root, len(inputs), overwrite)
    folders = []
    for index, source in enumerate(inputs):
        folder = folder_of_segment(root, index, len(inputs))
        with Listener(quiet=quiet, prefix=prefix_of_segment(index, len(inputs))) as listener:
            _core.detect(
                source, options, _core.Output(folder, bool(overwrite), bool(csv)), listener
            )
        folders.append(Folder(folder, index, scratch))
    return Result._of(folders)


def preprocess(
    recording: Recording,
    *,
    clean: bool = False,
    phase_shift: PhaseShift | None = None,
    drop_bad: bool = False,
    blank: bool = False,
    rail: float | None = None,
    exclude: PathLike | ArrayLike | None = None,
    band: Band | Literal["none"] | None = None,
    reference: Reference | None = None,
    per_shank: bool = False,
    local_um: tuple[float, float] | None = None,
    interpolate: bool = False,
    whiten: bool = False,
    bad: ArrayLike = (),
    threads: int | None = None,
) -> Recording:
    """A lazy recording of SpikeInterface, with the steps of `spikefront preprocess`.

    It has the good channels, or with `interpolate` all that can be filled in. They are float32, and
    in µV if the gains are known and they are not whitened. Verdicts and whitening are fitted now,
    to the longest segment, and any slice then has the bits of the whole. It works on the CPU.

    The options are those of `detect`. `threads` is by default every core, but 1 in a worker.
    """
    options = dict(locals())
    del options["recording"]
    if _paths_of(recording):
        raise TypeError(
            "recording is a path, but must be a recording of SpikeInterface: open it with one of "
            "its readers, or run `spikefront preprocess`"
        )
    from ._lazy import PreprocessedRecording  # Needs SpikeInterface.

    scratch = Scratch()
    _settle(options, scratch)
    description = describe(recording, bad)
    longest = max(_segments(recording, exclude), key=recording.get_num_samples)
    fit = _core.fit_preprocessing(frames_of(recording, description, longest), options, Listener())
    fit |= {"interpolate": bool(interpolate), "whiten": bool(whiten)}
    return PreprocessedRecording.of(recording, description, fit, threads)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _paths_of(recording: object) -> list[Any]:
    """Empty for a recording of SpikeInterface."""
    if isinstance(recording, getattr(sys.modules.get("spikeinterface.core"), "BaseRecording", ())):
        return []
    paths = list(recording) if isinstance(recording, list | tuple) else [recording]
    if not paths or not all(map(_is_path, paths)):
        raise TypeError(
            f"recording is a {type(recording).__name__}, but must be a path, a list of one or more "
            "paths, or a recording of SpikeInterface, whose NumpyRecording wraps an array"
        )
    return paths


def _segments(recording: Recording, exclude: object) -> range:
    count = recording.get_num_segments()
    if count == 0:
        raise ValueError("the recording has no segments")
    if count > 1 and exclude is not None:
        raise ValueError("exclude is for one segment: choose it with recording.select_segments")
    return range(count)


def _settle(options: dict[str, Any], scratch: Scratch) -> None:
    """Gives each option the one form that `_core` reads."""
    for name, value in options.items():
        if isinstance(value, np.generic):
            options[name] = value.item()
    band = options["band"]
    if band is not None:
        options["band"] = (0, 0) if isinstance(band, str) and band == "none" else edges_of(band)
    options["bad"] = integers("bad", options["bad"]).ravel().tolist()
    if options.get("dtype") is not None:
        options["dtype"] = str(np.dtype(options["dtype"]))
    if isinstance(device := options.get("device"), str) and re.fullmatch(r"cuda:[0-9]+", device):
        options["device"], options["card"] = "cuda", int(device.removeprefix("cuda:"))
    if (noise := options.get("noise")) is not None and not _is_path(noise):
        options["noise"] = scratch.path / "noise.npy"
        np.save(options["noise"], numbers("noise", noise))
    if (exclude := options["exclude"]) is not None and not _is_path(exclude):
        options["exclude"] = _table_of_stretches(exclude, scratch.path / "exclude.csv")


def _table_of_stretches(stretches: ArrayLike, file: Path) -> Path | None:
    rows = numbers("exclude", stretches)
    if rows.size == 0:
        return None
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise ValueError(f"exclude has the shape {rows.shape}, but needs rows of (start, stop)")
    np.savetxt(file, rows, "%.17g", ",", header="start,stop", comments="")
    return file
