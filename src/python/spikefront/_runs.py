"""Whole recordings. Options have the names, units and defaults of the program's flags."""

import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from . import _core
from ._description import columns_named
from ._listener import Listener
from ._motion import folder_of_motion
from ._options import is_path, settled, takes_options
from ._result import (
    Folder,
    PathLike,
    Result,
    Scratch,
    folder_of_segment,
    prefix_of_segment,
    refuse_other_segments,
)
from ._sorting import folder_of_sorting
from ._sources import Described, is_recording, longest_segment, require_spikeinterface

Recording: TypeAlias = Any
"""A recording of SpikeInterface."""
Source: TypeAlias = PathLike | Sequence[PathLike] | Recording


@takes_options()
def detect(
    recording: Source, *, output: PathLike | None = None, quiet: bool = False, **options: Any
) -> Result:
    """Finds the spikes of a recording, as `spikefront detect` does.

    Each option is that command's flag. None leaves the choice to the recording, and "none" or False
    turns a step off. Pairs and lists are sequences, as in `band=(300, 6000)`, `part=(0, 8)` and
    `bad=[3, 17]`. `noise` and `exclude` also take arrays, and lists of channels also take the
    channel ids of SpikeInterface. `motion` also takes a `Result`, or its `motion`.

    Args:
        recording: A path, a list of paths to join, or a recording of SpikeInterface. Each segment
            of that is a run of its own. The options from `join` to `probe` are only for paths.
        output: A folder for the files. Without it they are temporary, until `Result.save`.
        quiet: Shows no progress, and does not say what is cleaned.
    """
    return _run(_core.detect, recording, output, quiet, options)


@takes_options()
def templates(
    recording: Source, *, output: PathLike | None = None, quiet: bool = False, **options: Any
) -> Result:
    """Averages the waveforms of a sorting's units. The arguments are as for `detect`."""
    return _run(_core.templates, recording, output, quiet, options)


@takes_options()
def sort(
    recording: Source, *, output: PathLike | None = None, quiet: bool = False, **options: Any
) -> Result:
    """Sorts the spikes of a recording into units, as `spikefront sort` does. See `Result.sorting`.

    The arguments are as for `detect`, but the segments of a recording are sorted as one, so that
    they have the same units. The result's arrays count samples through all of them, and its
    `sorting` has the segments again.
    """
    starts = _segment_starts(recording)
    if len(starts) <= 1:
        return _run(_core.sort, recording, output, quiet, options)
    from spikeinterface.core import concatenate_recordings

    def sort_joined(source: _core.Input, given: dict[str, Any], listener: Listener) -> None:
        source.segment_starts = starts
        _core.sort(source, given, listener)

    return _run(sort_joined, concatenate_recordings([recording]), output, quiet, options)


@takes_options()
def match(
    recording: Source, *, output: PathLike | None = None, quiet: bool = False, **options: Any
) -> Result:
    """Finds the spikes of sorted units, as `spikefront match` does. See `Result.sorting`.

    The arguments are as for `detect`. `sorting` also takes a sorting of SpikeInterface whose unit
    ids are whole numbers, and both it and `units` take a `Result`.
    """
    return _run(_core.match, recording, output, quiet, options)


@takes_options()
def events(
    recording: Source, *, output: PathLike | None = None, quiet: bool = False, **options: Any
) -> Result:
    """Lists where a signal is past a level, or a bit is set. The arguments are as for `detect`."""
    return _run(_core.events, recording, output, quiet, options)


@takes_options()
def merge(
    results: Sequence[PathLike | Result],
    *,
    output: PathLike | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Joins the results of one command for adjoining ranges, or their folders."""
    if is_path(results) or isinstance(results, Result):
        raise TypeError("results must be a list of results or of their folders")
    folders = [
        each._only("folder").current() if isinstance(each, Result) else each for each in results
    ]
    scratch = Scratch()
    folder = scratch.path / "result" if output is None else output
    refuse_other_segments(folder, 1, False)
    with Listener(quiet=quiet) as listener:
        _core.merge(folders, settled(options | {"output": folder}, scratch.path), listener)
    return Result._of([Folder(folder, 0, scratch)])


@takes_options()
def info(recording: Source, **options: Any) -> dict[str, Any]:
    """What is understood of a recording, or of its first segment, as in `recording.json`."""
    scratch = Scratch()
    source = _inputs(recording, _settled(recording, options, scratch))[0]
    return dict(json.loads(_core.info(source, Listener())))


@takes_options(like="info")
def open_recording(recording: PathLike, **options: Any) -> Recording:
    """The folder of `spikefront preprocess`, or any other plain binary, for SpikeInterface.

    It has the good neural channels, with their gains, positions and shanks, and knows the steps
    that they have had. The options are those of `info`.
    """
    require_spikeinterface()
    from ._stored import StoredRecording  # Needs SpikeInterface.

    return StoredRecording.of(info(recording, **options))


@takes_options(without=("start", "stop", "device", "chunk_ms", "out_dtype"))
def preprocess(
    recording: Recording,
    *,
    bad: ArrayLike = (),
    threads: int | None = None,
    quiet: bool = False,
    **options: Any,
) -> Recording:
    """A lazy recording of SpikeInterface, with the steps of `spikefront preprocess`.

    It has the good channels, or with `interpolate` all that can be filled in. They are float32, and
    in µV if the gains are known and they are not whitened. Cleaning, whitening and with
    `correct_drift` the motion are fitted now, to the longest segment, and any slice then has the
    bits of the whole. It works on the CPU.

    The options are those of `detect`. `threads` is by default every core, but 1 in a worker.
    """
    if _paths_of(recording):
        raise TypeError(
            "recording is a path, but must be a recording of SpikeInterface: open it with one of "
            "its readers, or run `spikefront preprocess`"
        )
    from ._lazy import PreprocessedRecording  # Needs SpikeInterface.

    scratch = Scratch()
    given = _settled(recording, options | {"threads": threads, "bad": bad}, scratch)
    _segments(recording, given)
    source = Described.for_cleaning(recording, given, quiet, is_stored=True)
    frames = source.frames(longest_segment(recording), clock=True)
    with Listener(quiet=quiet, is_for_spikeinterface=True) as listener:
        fit = _core.fit_preprocessing(frames, given, listener)
    fit |= {step: bool(given.get(step)) for step in ("interpolate", "whiten")}
    return PreprocessedRecording.of(recording, source.description, fit, threads)


def _run(
    command: Callable[[_core.Input, dict[str, Any], Listener], None],
    recording: Source,
    output: PathLike | None,
    quiet: bool,
    options: dict[str, Any],
) -> Result:
    scratch = Scratch()
    given = _settled(recording, options, scratch)
    inputs = _inputs(recording, given, cleans=command is not _core.events, quiet=quiet)
    root = scratch.path / "result" if output is None else output
    refuse_other_segments(root, len(inputs), bool(given.get("overwrite")))
    folders = []
    for index, source in enumerate(inputs):
        folder = folder_of_segment(root, index, len(inputs))
        prefix = prefix_of_segment(index, len(inputs))
        with Listener(
            quiet=quiet, prefix=prefix, is_for_spikeinterface=is_recording(recording)
        ) as listener:
            command(source, given | {"output": bytes(folder)}, listener)
        folders.append(Folder(folder, index, scratch))
    return Result._of(folders)


def _settled(recording: Source, options: dict[str, Any], scratch: Scratch) -> dict[str, Any]:
    for name in "bad", "keep", "channels":
        if options.get(name) is not None and is_recording(recording):
            options = options | {name: columns_named(recording, name, options[name])}
    for name in "sorting", "units":
        if options.get(name) is not None and not is_path(options[name]):
            options = options | {name: folder_of_sorting(name, options[name], scratch.path)}
    if options.get("motion") is not None and not is_path(options["motion"]):
        options = options | {"motion": folder_of_motion(options["motion"], scratch.path)}
    return settled(options, scratch.path)


def _inputs(
    recording: Source, options: dict[str, Any], *, cleans: bool = False, quiet: bool = True
) -> list[_core.Input]:
    """One for each segment."""
    if paths := _paths_of(recording):
        return [_core.Input.from_files(paths, options)]
    for name, *_ in _core.keywords_of("info"):
        if name != "bad" and options.get(name, False) is not False:
            raise TypeError(f"{name} is only for paths: change the recording itself instead")
    segments = _segments(recording, options)
    source = (
        Described.for_cleaning(recording, options, quiet)
        if cleans
        else Described.as_it_is(recording, options)
    )
    return [source.frames(segment, clock=True) for segment in segments]


def _paths_of(recording: object) -> list[Any]:
    """Empty for a recording of SpikeInterface."""
    if is_recording(recording):
        return []
    paths = list(recording) if isinstance(recording, list | tuple) else [recording]
    if not paths or not all(map(is_path, paths)):
        raise TypeError(
            f"recording is a {type(recording).__name__}, but must be a path, a list of one or more "
            "paths, or a recording of SpikeInterface, whose NumpyRecording wraps an array"
        )
    return paths


def _segment_starts(recording: Recording) -> list[int]:
    """The sample at which each would start if they were joined. Empty for paths."""
    count = recording.get_num_segments() if is_recording(recording) else 0
    lengths = (int(recording.get_num_samples(segment)) for segment in range(count))
    return list(accumulate(lengths, initial=0))[:-1]


def _segments(recording: Recording, options: dict[str, Any]) -> range:
    count = recording.get_num_segments()
    if count == 0:
        raise ValueError("the recording has no segments")
    for name in "exclude", "sorting":
        if count > 1 and options.get(name):
            raise ValueError(f"{name} is for one segment: choose it with recording.select_segments")
    for name in "motion", "correct_drift":
        if count > 1 and options.get(name):
            raise ValueError(f"{name} is for one segment: join them with concatenate_recordings")
    return range(count)
