"""The lazy recording. SpikeInterface stores this module's name and the constructor's arguments."""

import json
import multiprocessing
from typing import Any

import numpy as np
from spikeinterface.preprocessing.basepreprocessor import BasePreprocessor, BasePreprocessorSegment

from . import _core
from ._call import Call
from ._history import STEPS, history_of
from ._libraries import HOST, NUMPY
from ._sources import Described, require_spikeinterface

_VERSION = 3


def _read(plan: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The description of the recording, and the fit as this release means it."""
    settled = json.loads(plan)
    description, fit, version = settled["recording"], settled["fit"], settled.get("version", 1)
    if version not in range(1, _VERSION + 1):
        raise ValueError(
            f"the stored recording has version {version}, and needs a later spikefront"
        )
    if version == 1 and "blanking" in fit:  # It knew saturation only by its level.
        fit["blanking"] |= {"still": 0, "steps": [0.0] * len(description["channels"])}
    return description, fit


def _steps_of(fit: dict[str, Any]) -> list[str]:
    keys = {"filter": "band", "delay": "delays"}
    steps = "filter", "delay", "reference", "interpolate", "whiten", "drift"
    blanks = any(fit.get("blanking", {}).get(key) for key in ("gaps", "rail", "excluded"))
    return ["blank"] * blanks + [step for step in steps if fit.get(keys.get(step, step))]


class PreprocessedRecording(BasePreprocessor):  # type: ignore[misc]
    """What `spikefront.preprocess` returns. `plan` holds all that was fitted, as JSON."""

    def __init__(self, recording: Any, plan: str, threads: int | None) -> None:
        require_spikeinterface()
        description, fit = _read(plan)
        super().__init__(
            recording.select_channels(recording.channel_ids[fit["output_columns"]]), dtype="float32"
        )
        self._kwargs = {"recording": recording, "plan": plan, "threads": threads}
        self._describe_values(description, fit)
        is_hidden = "fit" in description.get("hidden", ())
        source = Described(
            recording, description, history_of(recording).beneath if is_hidden else None
        )
        for index, parent in enumerate(recording._recording_segments):
            frames = source.frames(index)
            self.add_recording_segment(_Segment(parent, _core.Plan.from_fit(frames, fit), threads))

    @classmethod
    def of(
        cls, recording: Any, description: dict[str, Any], fit: dict[str, Any], threads: int | None
    ) -> "PreprocessedRecording":
        plan = {"version": 3 if "drift" in fit else 2, "recording": description, "fit": fit}
        return cls(recording, json.dumps(plan), threads)

    def _describe_values(self, description: dict[str, Any], fit: dict[str, Any]) -> None:
        zeros = np.zeros(self.get_num_channels())
        for key in self.get_property_keys():
            if key.startswith(("gain_to_", "offset_to_")) or key == "physical_unit":
                self.delete_property(key)
        if "gain" in description["channels"][0] and not fit["whiten"]:
            self.set_channel_gains(zeros + 1)
            self.set_channel_offsets(zeros)
        if fit["delays"] and "inter_sample_shift" in self.get_property_keys():
            self.set_property("inter_sample_shift", zeros)
        self.annotate(**{STEPS: sorted({*(description["steps"] or ()), *_steps_of(fit)})})
        if fit.get("band"):
            self.annotate(is_filtered=True)


class _Segment(BasePreprocessorSegment):  # type: ignore[misc]
    def __init__(self, parent: Any, plan: _core.Plan, threads: int | None) -> None:
        super().__init__(parent)
        self._plan = plan
        self._threads = threads

    def get_traces(
        self, start_frame: int | None, end_frame: int | None, channel_indices: Any
    ) -> Any:
        start, stop, _ = slice(start_frame, end_frame).indices(self.get_num_samples())
        threads = self._threads
        if threads is None:
            threads = 0 if multiprocessing.parent_process() is None else 1
        # A context of its own, since a parent may be such a recording too, on the same thread.
        call = Call(NUMPY, HOST, _core.Place(threads))
        _core.read_range(call, self._plan, start, max(start, stop))
        traces = call.result()
        return traces if channel_indices is None else traces[:, channel_indices]
