"""The faults that SpikeInterface's steps hide, which the recording beneath those still shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call
from ._libraries import HOST, NUMPY
from ._seams import Seam

_RINGING = 0.01
"""The seconds in which the usual filter's answer to a full-scale step sinks into the noise."""
_REACH = 0.02
"""More than those to either side that decide whether a sample is blanked."""


def blanked_between(
    start: int,
    stop: int,
    description: dict[str, Any],
    seams: list[Seam],
    read_beneath: Callable[[int, int], NDArray[Any]],
) -> NDArray[np.bool_]:
    """The samples that are saturated or missing beneath, and those in which a filter rings."""
    ringing = round(_RINGING * description["sample_rate"])
    reach = ringing + round(_REACH * description["sample_rate"]) + 64
    first, last = max(start - reach, 0), min(stop + reach, description["samples"])
    is_faulty = np.zeros(last - first, bool)
    is_faulty[[s.sample - first for s in seams if s.has_rung and first <= s.sample < last]] = True
    if fit := description["hidden"].get("fit"):
        values = read_beneath(first, last)
        if values.dtype == np.uint16:
            values = (values ^ 0x8000).view(np.int16)
        elif values.dtype != np.int16:
            values = (values - np.array(fit["offsets"] or 0.0)).astype(np.float32)
        call = Call(NUMPY, HOST, _core.Place(1))  # This is one of the library's own threads.
        _core.find_blanked_by(call, call.lend("x", values), first, fit)
        is_faulty |= call.result() > 0
    counts = np.concatenate([[0], np.cumsum(is_faulty)])
    samples = np.arange(start, stop) - first
    after, before = (counts.take(samples + step, mode="clip") for step in (ringing + 1, -ringing))
    return np.asarray(after > before)
