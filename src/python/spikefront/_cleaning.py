"""Blanking, hum and artefacts. `x` is (samples, channels), and `out` is as for the filters."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import (
    Integers,
    Numbers,
    integers,
    integers_if_given,
    numbers,
    padded,
    rows_of,
    sites_of,
    whole,
)
from ._call import Array, begin
from ._traces import Method


class Hum(NamedTuple):
    """The mains hum of filtered traces, in their unit."""

    rate: float
    """The sample rate, in Hz."""
    frequency: float
    """Of the mains, in Hz."""
    cycle: Numbers
    """(points, channels): what each channel picks up over one cycle."""
    weights: Numbers
    """The mains is followed in the sum of the channels with these weights."""

    def _checked(self) -> tuple[float, float, Numbers, Numbers]:
        cycle, weights = numbers("cycle", self.cycle), numbers("weights", self.weights)
        if cycle.shape[1:] != weights.shape or cycle.ndim != 2:
            raise ValueError(
                f"cycle has the shape {cycle.shape}, but needs (points, {weights.size})"
            )
        return float(self.rate), float(self.frequency), cycle, weights

    def _as_step(self) -> tuple[Any, ...]:
        rate, frequency, cycle, weights = self._checked()
        return rate, frequency, cycle.ravel().tolist(), weights.tolist()


class Artefacts(NamedTuple):
    """What tells an artefact from a spike on an array."""

    nearby: Integers
    """For each channel a row of those that its neurons reach, padded with -1."""
    distant: Integers
    """The same for some that they do not reach."""
    noise: Numbers
    """Of each channel before the reference."""
    referenced_noise: Numbers
    """The same after it."""
    margin: int
    """The samples that go with an artefact, to either side."""
    span: int
    """The samples over which the channels' waveforms are compared."""

    def _checked(self) -> tuple[Integers, Integers, Numbers, Numbers, int, int]:
        return (
            integers("nearby", self.nearby),
            integers("distant", self.distant),
            numbers("noise", self.noise),
            numbers("referenced_noise", self.referenced_noise),
            whole("margin", self.margin),
            whole("span", self.span),
        )

    def _as_step(self) -> tuple[Any, ...]:
        nearby, distant, noise, referenced_noise, margin, span = self._checked()
        rows = rows_of("nearby", nearby), rows_of("distant", distant)
        return *rows, noise.tolist(), referenced_noise.tolist(), margin, span


def find_blanked(
    x: Array,
    *,
    rail: float | None = None,
    margin: int = 90,
    gaps: bool = True,
    columns: ArrayLike | None = None,
    still: int = 60,
    shanks: ArrayLike = (),
    step: float | None = None,
) -> Array:
    """Marks saturation (1) and gaps (2) in values as they are stored, as an int16 for each sample.

    Saturation is where over 20% of the `columns` reach 96% of `rail`, or over half of one of the
    `shanks` runs straight for `still` samples, unless that is 0. It has `margin` samples to either
    side. A gap is where all of them run straight for 32 samples, or jump to 0. Straight is
    to within one `step` of the quantisation: by default 1 for int16, and else 0.
    """
    call, lent = begin(x)
    rule = rail or 0, whole("margin", margin), bool(gaps), integers_if_given("columns", columns)
    _core.find_blanked(call, lent, *rule, whole("still", still), integers("shanks", shanks), step)
    return call.result()


def blank(x: Array, blanked: Array, *, out: Array | None = None) -> Array:
    """Zeroes every channel at the samples that are marked in `blanked`. `out` may be `x`."""
    call, lent = begin(x)
    _core.blank(call, lent, call.lend("blanked", blanked), call.lend_out(out))
    return call.result()


def fit_hum(x: Array, *, rate: float) -> Hum | None:
    """The 50 or 60 Hz hum of filtered traces on the CPU, or None if there is none to speak of."""
    fitted = _core.fit_hum(*begin(x), float(rate))
    if fitted is None:
        return None
    rate, frequency, cycle, weights = fitted
    return Hum(rate, frequency, np.reshape(cycle, (-1, len(weights))), np.array(weights))


def remove_hum(
    x: Array, hum: Hum, *, blanked: Array | None = None, out: Array | None = None
) -> Array:
    """Subtracts the hum, at the phase and the size that it has in each 0.1 s. `out` may be `x`.

    `blanked` is what the filter was given.
    """
    call, lent = begin(x)
    mask = None if blanked is None else call.lend("blanked", blanked)
    _core.remove_hum(call, lent, *hum._checked(), mask, call.lend_out(out))
    return call.result()


def fit_artefacts(
    x: Array, positions: ArrayLike, *, rate: float, reference: Method | None = "median"
) -> Artefacts | None:
    """What `find_artefacts` needs, from filtered traces on the CPU that are not yet referenced.

    It is None for an array that spans no more than 300 µm, on which a neuron could pass for one.
    """
    sites = sites_of(positions, None)
    fitted = _core.fit_artefacts(*begin(x), float(rate), sites, {"reference": reference})
    if fitted is None:
        return None
    nearby, distant, noise, referenced_noise, margin, span = fitted
    return Artefacts(
        padded(nearby), padded(distant), np.array(noise), np.array(referenced_noise), margin, span
    )


def find_artefacts(x: Array, referenced: Array, artefacts: Artefacts) -> Array:
    """Marks licks, light pulses and movement (8), as an int16 for each sample, for `blank`.

    They are one waveform over more channels of `x` than a neuron reaches, of which `referenced`,
    the same traces after their reference, keeps a part.
    """
    call, lent = begin(x)
    _core.find_artefacts(call, lent, call.lend("referenced", referenced), *artefacts._checked())
    return call.result()
