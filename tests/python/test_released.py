"""What release 1.1 stored."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import spikefront as sf

from support import assert_same

RELEASED = Path(__file__).parents[1] / "released" / "1.1"


def test_parts_merge_into_the_stored_result() -> None:
    stored = sf.Result(RELEASED / "merged")
    merged = sf.merge([RELEASED / "parts" / "0", RELEASED / "parts" / "1"], quiet=True)
    assert len(stored.peaks) == 21
    for name in "peaks", "noise", "features", "peak_locations", "templates", "template_counts":
        assert_same(getattr(merged, name), getattr(stored, name))


def test_a_pickled_lazy_recording_gives_the_same_traces() -> None:
    pytest.importorskip("spikeinterface")
    recording = pickle.loads((RELEASED / "lazy.pkl").read_bytes())
    traces = recording.get_traces(start_frame=1000, end_frame=1500)
    assert_same(traces, np.load(RELEASED / "lazy_traces.npy"))
