"""Where a recording of SpikeInterface came from: its parents, or what `save` has noted of them."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np

_COPIES = {"BinaryFolderRecording", "ZarrRecordingExtractor", "SharedMemoryRecording"}


def kinds_of(recording: Any) -> set[str]:
    """The names of its class and of those above, which need no import to be known."""
    return {kind.__name__ for kind in type(recording).__mro__}


def parents_of(recording: Any) -> list[Any]:
    return [value for value in _flat(recording._kwargs) if hasattr(value, "get_traces")]


def lengths_of(recording: Any) -> list[int]:
    """The samples in each segment."""
    return [recording.get_num_samples(i) for i in range(recording.get_num_segments())]


def is_copy(kinds: set[str]) -> bool:
    """Whether `save` makes such a recording."""
    return bool(kinds & _COPIES)


def _flat(keywords: dict[str, Any]) -> list[Any]:
    lists = [v if isinstance(v, list | tuple) else [v] for v in keywords.values()]
    return [value for values in lists for value in values]


class _Inert:
    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _InertUnpickler(pickle.Unpickler):
    """Gives the dictionaries, lists and texts of a pickle, and runs none of its code."""

    def find_class(self, module: str, name: str) -> type:
        return _Inert


class Provenance:
    """What `save` has stored with a copy. It has no `steps` if that is nothing."""

    def __init__(self, copy: Any) -> None:
        self._copy = copy
        self.folder = Path(copy._kwargs.get("folder_path", ""))
        self._top: Any = None
        self._can_load = True
        if "ZarrRecordingExtractor" in kinds_of(copy):
            self._top = copy._root.attrs.get("provenance")
        elif "BinaryFolderRecording" in kinds_of(copy):
            if (file := self.folder / "provenance.json").exists():
                self._top = json.loads(file.read_bytes())
            elif (file := self.folder / "provenance.pkl").exists():
                with file.open("rb") as stream:
                    self._top, self._can_load = _InertUnpickler(stream).load(), False
        self.steps = self._lineage(self._top)
        """The class and the keywords of each recording in it."""

    @classmethod
    def _lineage(cls, entry: Any) -> list[tuple[str, dict[str, Any]]]:
        if not (isinstance(entry, dict) and "class" in entry and "kwargs" in entry):
            return []
        earlier = (step for value in _flat(entry["kwargs"]) for step in cls._lineage(value))
        return [(entry["class"], entry["kwargs"]), *earlier]

    def original(self) -> Any:
        """The recording that was saved, if its files are still there and hold the same traces."""
        from spikeinterface.core import load

        known = "spikeinterface.", "spikefront."
        if not (self.steps and self._can_load and all(n.startswith(known) for n, _ in self.steps)):
            return None
        try:
            original = load(self._top, base_folder=self.folder)
            return original if self._is_source(original) else None
        except Exception:  # Each of its readers fails in its own way.
            return None

    def _is_source(self, original: Any) -> bool:
        middle = self._copy.get_num_samples(0) // 2
        stop = min(middle + 256, self._copy.get_num_samples(0))
        theirs, ours = (
            each.get_traces(0, middle, stop).astype(float) for each in (original, self._copy)
        )
        # A step that works a chunk at a time gives slightly other values for another chunk.
        is_alike = np.std(theirs - ours) <= 0.5 * np.mean(np.std(ours, axis=0))
        return bool(is_alike) and lengths_of(original) == lengths_of(self._copy)
