"""A recording of SpikeInterface as the library's input: a description, and a source of frames."""

import json
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import indices

STEPS = "spikefront_steps"
"""The annotation that lists what `preprocess` has done."""

_STORED = "int16", "uint16", "int32", "float32", "float64"
_PIECE_VALUES = 1 << 22


def _parents(recording: Any) -> list[Any]:
    """Those that a lazy recording reads, of which one that is joined from several has more."""
    given = [v if isinstance(v, list | tuple) else [v] for v in recording._kwargs.values()]
    return [value for values in given for value in values if hasattr(value, "get_traces")]


def _lineage(recording: Any) -> list[Any]:
    return [recording, *(each for parent in _parents(recording) for each in _lineage(parent))]


def _was_made_by(recording: Any, class_name: str) -> bool:
    return any(type(each).__name__ == class_name for each in _lineage(recording))


def _delays(recording: Any) -> Any:
    """SpikeInterface keeps `inter_sample_shift` even after it has undone the delays."""
    delays = recording.get_property("inter_sample_shift")
    if delays is None:
        return None
    if _was_made_by(recording, "PhaseShiftRecording"):
        return np.zeros_like(delays)
    # What was saved after preprocessing has lost its history, so the delays are unknown.
    stored = [each for each in _lineage(recording) if not _parents(each)]
    if any(each.is_filtered() and each.get_annotation(STEPS) is None for each in stored):
        return np.where(delays == 0, 0, np.nan)
    return delays


def _gains(recording: Any) -> Any:
    gains = recording.get_property("gain_to_uV")
    if gains is not None and not np.all(np.isfinite(gains) & (gains != 0)):
        raise ValueError("the recording's gain_to_uV must be finite and not 0 on every channel")
    return gains


def _storage(recording: Any, gains: Any) -> dict[str, Any]:
    """The type in which frames are passed, and what is taken off each channel first.

    The library knows no offsets, but that uint16 is centred on 32,768.
    """
    dtype = recording.get_dtype()
    if dtype.kind not in "iuf":
        raise TypeError(f"the recording is {dtype}, but must hold real numbers")
    offsets = recording.get_property("offset_to_uV")
    zeros = None if gains is None or offsets is None else -offsets / gains.astype(float)
    if zeros is not None and not np.all(np.isfinite(zeros)):
        raise ValueError("the recording's offset_to_uV must be finite on every channel")
    centre = 32768 if dtype.name == "uint16" else 0
    is_centred = zeros is None or np.allclose(zeros, centre, rtol=1e-6, atol=0)
    if dtype.name in _STORED and is_centred:
        return {"dtype": dtype.name}
    holding = "float32" if dtype.itemsize <= 2 else "float64"
    return {"dtype": holding, "zeros": None if zeros is None else zeros.tolist()}


def _saturation_level(recording: Any, gains: Any) -> float | None:
    """In stored counts, if the recording's reader knows it."""
    microvolts = recording.get_annotation("saturation_threshold_uV")
    if microvolts is None or gains is None or np.ptp(gains) > 0 or recording.is_filtered():
        return None
    return float(f"{abs(microvolts / gains[0]):.6g}")


def describe(recording: Any, bad: ArrayLike) -> dict[str, Any]:
    """A recording.json without the file and the length."""
    count = recording.get_num_channels()
    channels: list[dict[str, Any]] = [{"name": str(name)} for name in recording.channel_ids]

    def give(key: str, values: Any) -> None:
        for channel, value in zip(channels, np.asarray(values).tolist(), strict=True):
            if np.isfinite(value):
                channel[key] = value

    give("good", ~np.isin(np.arange(count), indices("bad", bad, count)))
    if (gains := _gains(recording)) is not None:
        give("gain", gains)
    if recording.has_channel_location():
        is_3d = recording.has_probe() and recording.get_probegroup().probes[0].ndim == 3
        axes = "xyz" if is_3d else "xy"
        positions = np.array(recording.get_channel_locations(axes=axes), float)
        positions[~np.isfinite(positions).all(axis=1)] = np.nan
        for axis, values in zip(axes, positions.T, strict=True):
            give(axis, values)
    if (groups := recording.get_channel_groups()) is not None:
        give("shank", np.unique(groups, return_inverse=True)[1])
    if (delays := _delays(recording)) is not None:
        give("delay", delays)

    steps = list(recording.get_annotation(STEPS) or ())
    if _was_made_by(recording, "CommonReferenceRecording"):
        steps.append("reference")
    return {
        "sample_rate": recording.get_sampling_frequency(),
        "channels": channels,
        "rail": _saturation_level(recording, gains),
        "steps": steps,
        "neuropixels": delays is not None,
        **_storage(recording, gains),
    }


def frames_of(recording: Any, description: dict[str, Any], segment: int) -> _core.Input:
    """One segment, which the library's threads read as they need it."""
    name = type(recording).__name__
    count = recording.get_num_channels()
    dtype = np.dtype(description["dtype"])
    zeros = None if description.get("zeros") is None else np.array(description["zeros"])
    lock = threading.Lock()  # Many readers seek in one open file.

    def read(start: int, stop: int, memory: memoryview) -> None:
        # No name holds a view of the memory, which a traceback would keep beyond its life.
        with memory:
            with lock:
                traces = recording.get_traces(segment, start, stop)
            if traces.shape != (shape := (stop - start, count)):
                raise ValueError(f"{name} gave traces of the shape {traces.shape} for {shape}")
            values = traces if zeros is None else traces - zeros
            np.copyto(np.frombuffer(memory, dtype).reshape(shape), values)

    whole = description | {"file": name, "samples": int(recording.get_num_samples(segment))}
    # Long pieces spread the cost of a call, and of the margins that a lazy parent reads.
    return _core.Input.from_frames(name, json.dumps(whole), read, max(_PIECE_VALUES // count, 1))
