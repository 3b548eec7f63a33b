"""The samples of a recording of SpikeInterface that do not follow on from the one before."""

from typing import Any, NamedTuple

import numpy as np

from ._provenance import kinds_of, lengths_of

_MOST_JUMPS = 1 << 16


class Seam(NamedTuple):
    sample: int
    missing: int = 0
    """The samples that were lost there, or 0 if that is unknown."""
    has_rung: bool = False
    """Whether a step has filtered across it."""


def jumps_in_time(recording: Any, segment: int) -> list[Seam]:
    """Of over 1 ms, in its time vector."""
    if not recording.has_time_vector(segment):
        return []
    rate, block = recording.get_sampling_frequency(), 1 << 22
    times = recording.get_times(segment)
    jumps: list[Seam] = []
    for first in range(0, len(times), block):
        lost = np.diff(times[first : first + block + 1]) - 1 / rate
        places = np.flatnonzero(np.abs(lost) > 1e-3)
        if len(jumps) + len(places) > _MOST_JUMPS:
            return []  # They are the steps of a coarse clock.
        jumps += [Seam(first + int(i) + 1, round(lost[i] * rate)) for i in places]
    return jumps


def seams_after(step: Any, parents: list[Any], earlier: list[list[list[Seam]]]) -> list[list[Seam]]:
    """For each segment of a lazy recording, given those of each segment of each parent."""
    kinds = kinds_of(step)
    pieces = [seams for segments in earlier for seams in segments]
    if "AppendSegmentRecording" in kinds:
        return pieces
    if "SelectSegmentRecording" in kinds:
        return [pieces[index] for index in step._kwargs["segment_indices"]]
    if "ConcatenateSegmentRecording" in kinds:
        lengths = [length for parent in parents for length in lengths_of(parent)]
        starts = np.cumsum([0, *lengths[:-1]]).tolist()
        moved = [
            [_moved(seam, start) for seam in (Seam(0), *seams)]
            for start, seams in zip(starts, pieces, strict=True)
        ]
        return [_within(step, 0, [seam for seams in moved for seam in seams])]

    shift = step._kwargs.get("padding_start", 0)
    if "FrameSliceRecording" in kinds:
        shift = -step._kwargs["start_frame"]
    found: list[list[Seam]] = [[] for _ in lengths_of(step)]
    for parent, segments in zip(parents, earlier, strict=True):
        scale = step.get_sampling_frequency() / parent.get_sampling_frequency()
        for own, seams in zip(found, segments, strict=False):
            own += [_moved(seam, shift, scale) for seam in seams]
    return [_within(step, index, seams) for index, seams in enumerate(found)]


def _moved(seam: Seam, shift: int, scale: float = 1) -> Seam:
    return Seam(round(seam.sample * scale) + shift, round(seam.missing * scale), seam.has_rung)


def _within(recording: Any, segment: int, seams: list[Seam]) -> list[Seam]:
    length = recording.get_num_samples(segment)
    return sorted({seam for seam in seams if 0 < seam.sample < length})
