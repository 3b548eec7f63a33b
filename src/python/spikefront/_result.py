"""A result folder, as arrays."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._listener import Listener
from ._tables import Drift

PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")

_RECORD = "run.json"
_MAPPED = "waveforms.npy", "features.npy"  # They may be larger than the memory.
_MOTION = "motion/temporal_bins_s_seg0", "motion/spatial_bins_um", "motion/displacement_seg0"


class Scratch:
    """A temporary folder that lasts as long as this object, and that no forked child removes."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="spikefront-"))
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


def folder_of_segment(folder: PathLike, index: int, count: int) -> Path:
    return Path(folder) if count == 1 else Path(folder, f"segment{index}")


class Folder:
    """The files of one segment, and their arrays."""

    def __init__(self, path: Path, index: int, scratch: Scratch | None = None) -> None:
        self.path = path.absolute()
        self.index = index
        self._scratch = scratch
        self._record = (path / _RECORD).read_bytes()
        self.run: dict[str, Any] = json.loads(self._record)
        self.names: list[str] = self.run["files"]
        self.arrays: dict[str, NDArray[Any]] = {
            name.removesuffix(".npy"): np.asarray(
                np.load(path / name, "c" if name in _MAPPED else None)
            )
            for name in self.names
            if name.endswith(".npy") and not name.startswith("for_merge/")
        }
        if index != 0:
            self.arrays["peaks"]["segment_index"] = index

    def _require_unchanged(self) -> None:
        if (self.path / _RECORD).read_bytes() != self._record:
            raise OSError(f"{self.path} now holds another result")

    def copy_to(self, folder: Path, overwrite: bool) -> None:
        self._require_unchanged()
        settings = self.run["settings"]
        inputs = [self.run["input"]["file"], settings.get("noise"), settings.get("exclude")]
        _core.copy_result(
            self.path,
            self.run["command"],
            self.names,
            [name for name in inputs if name],
            _core.Output(folder, overwrite, "peaks.csv" in self.names),
            Listener(),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        self._require_unchanged()
        files = {name: (self.path / name).read_bytes() for name in self.names}
        return _unpacked, (files, self.index)


def _unpacked(files: dict[str, bytes], index: int) -> Folder:
    scratch = Scratch()
    for name, contents in files.items():
        (scratch.path / name).parent.mkdir(exist_ok=True)
        (scratch.path / name).write_bytes(contents)
    return Folder(scratch.path, index, scratch)


class _File(Generic[T]):
    """The array in the file that has the attribute's name, or None if that was not written."""

    def __init__(self, doc: str, *, joins: bool = False) -> None:
        self.__doc__ = doc
        self._joins = joins

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result | None", owner: type) -> T:
        if result is None:
            return self  # type: ignore[return-value]
        folders = result._folders if self._joins else [result._only(self._name)]
        parts: list[Any] = [folder.arrays.get(self._name) for folder in folders]
        value = parts[0] if len(parts) == 1 or parts[0] is None else np.concatenate(parts)
        result.__dict__[self._name] = value
        return cast(T, value)


class Result:
    """What `detect` has found, with an attribute for each of the program's files.

    `Result(folder)` opens an earlier one. Of several segments, only `peaks`, `peak_locations` and
    `warnings` are joined, and the rest is in `segments`.
    """

    peaks = _File[NDArray[Any]](
        "SpikeInterface's record of sample_index, channel_index, amplitude and segment_index.",
        joins=True,
    )
    peak_locations = _File[NDArray[Any] | None]("A record of x, y and z in µm.", joins=True)
    noise = _File[NDArray[np.float32]]("For each column, or NaN where it is not used.")
    templates = _File[NDArray[np.float32]]("(units, width, slots). Each good channel is a unit.")
    templates_std = _File[NDArray[np.float32]]("The standard deviation about `templates`.")
    template_channels = _File[NDArray[np.int64]]("(units, slots): each slot's column, or -1.")
    template_counts = _File[NDArray[np.int64]]("The peaks of each unit.")
    unit_ids = _File[NDArray[np.int64]]("The column of each unit.")
    waveforms = _File[NDArray[np.float32] | None]("(peaks, width, slots), if asked for.")
    features = _File[NDArray[np.float32] | None]("(peaks, components, slots), if asked for.")
    feature_basis = _File[NDArray[np.float32] | None]("(components, width), if asked for.")
    blanked = _File[NDArray[np.int64] | None]("(stretches, 2) in samples, if the run blanks.")

    def __init__(self, folder: PathLike) -> None:
        segments: list[Path] = []
        while (path := Path(folder, f"segment{len(segments)}")).is_dir():
            segments.append(path)
        if segments and Path(folder, _RECORD).exists():
            raise OSError(f"{folder} holds both a result and the segments of another")
        self._folders = [Folder(path, i) for i, path in enumerate(segments or [Path(folder)])]
        if any("peaks" not in each.arrays for each in self._folders):
            raise OSError(f"{folder} holds no result of detect")

    @classmethod
    def _of(cls, folders: Sequence[Folder]) -> "Result":
        result = cls.__new__(cls)
        result._folders = list(folders)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Result._of, (self._folders,)

    def _only(self, name: str) -> Folder:
        if len(self._folders) > 1:
            raise AttributeError(f"each segment has its own {name}: use segments[i].{name}")
        return self._folders[0]

    @property
    def segments(self) -> "list[Result]":
        """A result for each segment of the recording."""
        return [Result._of([folder]) for folder in self._folders]

    @property
    def drift(self) -> Drift | None:
        """The drift; or None, and `run["drift"]` says why."""
        arrays = self._only("drift").arrays
        return Drift(*(arrays[name] for name in _MOTION)) if _MOTION[0] in arrays else None

    @property
    def run(self) -> dict[str, Any]:
        """run.json: the settings, the device, the verdicts on the channels and the timings."""
        return self._only("run").run

    @property
    def warnings(self) -> list[str]:
        """The text of each warning of the run."""
        return [
            prefix_of_segment(folder.index, len(self._folders)) + text
            for folder in self._folders
            for text in folder.run["warnings"]
        ]

    def save(self, output: PathLike, *, overwrite: bool = False) -> None:
        """Writes the program's folder, report included, or one for each segment inside `output`.

        They are the files as the run wrote them, whatever has since been done to the arrays.
        """
        refuse_other_segments(output, len(self._folders), overwrite)
        for index, folder in enumerate(self._folders):
            folder.copy_to(folder_of_segment(output, index, len(self._folders)), bool(overwrite))

    def __repr__(self) -> str:
        peaks = sum(len(folder.arrays["peaks"]) for folder in self._folders)
        segments = f" in {len(self._folders)} segments" if len(self._folders) > 1 else ""
        return f"<spikefront.Result of {peaks:,} peaks{segments}>"


def prefix_of_segment(index: int, count: int) -> str:
    return f"segment {index}: " if count > 1 else ""


def refuse_other_segments(output: PathLike, count: int, overwrite: bool) -> None:
    """Refuses a folder in which this result would be mixed with an earlier one."""
    strays = [Path(output, "segment0")]
    if count > 1:
        strays = [Path(output, _RECORD), Path(output, f"segment{count}")]
    for stray in strays:
        if stray.exists():
            raise OSError(f"{stray} is from a result with other segments: give another `output`")
    for index in range(count if count > 1 and not overwrite else 0):
        if (record := folder_of_segment(output, index, count) / _RECORD).exists():
            raise OSError(f"{record} already exists: give another `output`, or pass `overwrite`")
