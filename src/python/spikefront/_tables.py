"""What is built or fitted on the host, as NumPy arrays.

`positions` has a row of two or three coordinates in µm for each channel, and `shanks` a number.
`bad` lists channels. No table joins two shanks, or reads a bad channel.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Integers, Numbers, Rows, integers, numbers, padded, sites_of, whole
from ._listener import warn


class Drift(NamedTuple):
    """How far the tissue has moved along the probe."""

    times: Numbers
    """The centre of each bin, in seconds."""
    depths: Numbers
    """The centre of each window, in µm."""
    displacement: Numbers
    """(times, depths), in µm: positive where spikes have moved to larger y."""


def _dense(matrix: tuple[Rows, list[float], int]) -> Numbers:
    (offsets, channels), weights, inputs = matrix
    dense = np.zeros((len(offsets) - 1, inputs))
    dense[np.repeat(np.arange(len(dense)), np.diff(offsets)), np.array(channels, int)] = weights
    return dense


def neighbours_within(
    positions: ArrayLike, radius: float, *, shanks: ArrayLike | None = None
) -> Integers:
    """For each channel, a row of those within `radius` µm, itself among them, padded with -1."""
    return padded(_core.neighbours_within(sites_of(positions, shanks), radius))


def rings_about(
    positions: ArrayLike,
    inner: float,
    outer: float,
    *,
    shanks: ArrayLike | None = None,
    bad: ArrayLike = (),
) -> Integers:
    """For each channel, a row of those with `inner < distance <= outer`, padded with -1.

    If they are fewer than five, it is the five nearest beyond `inner`.
    """
    return padded(_core.rings_about(sites_of(positions, shanks, bad), inner, outer))


def delay_taps(delays: ArrayLike) -> Numbers:
    """Taps for `filter_fir` that undo each channel's being sampled late by a part of a sample."""
    late = numbers("delays", delays).ravel()
    return np.reshape(_core.delay_taps(late), (late.size, -1))


def whitening_matrix(
    covariance: ArrayLike,
    positions: ArrayLike,
    *,
    shanks: ArrayLike | None = None,
    bad: ArrayLike = (),
    nearest: int = 32,
    radius: float | None = None,
) -> Numbers:
    """Whitens each channel against its `nearest` ones, or against all within `radius` µm."""
    sites = sites_of(positions, shanks, bad)
    by_columns = numbers("covariance", covariance).T.copy()
    return _dense(_core.whitening_matrix(by_columns, sites, whole("nearest", nearest), radius or 0))


def interpolation_matrix(
    positions: ArrayLike, *, bad: ArrayLike, shanks: ArrayLike | None = None
) -> Numbers:
    """Copies the good channels, and fills each bad one in from those within 72 µm."""
    return _dense(_core.interpolation_matrix(sites_of(positions, shanks, bad)))


def smoothing_matrix(
    positions: ArrayLike, *, shanks: ArrayLike | None = None, bad: ArrayLike = ()
) -> Numbers:
    """Sums the channels within 75 µm, with the weights `exp(-distance / 25 µm)`."""
    return _dense(_core.smoothing_matrix(sites_of(positions, shanks, bad)))


def estimate_drift(
    times: ArrayLike, depths: ArrayLike, amplitudes: ArrayLike, *, shanks: ArrayLike | None = None
) -> Drift | None:
    """The drift, from each spike's time in seconds, its triangulated y in µm, and its shank.

    If the spikes give no estimate, or the shanks differ by over 5 µm, a warning says so, and the
    result is None.
    """
    return _checked(_estimated(times, depths, amplitudes, shanks)[None], "the drift")


def estimate_motion(
    times: ArrayLike, depths: ArrayLike, amplitudes: ArrayLike, *, shanks: ArrayLike | None = None
) -> dict[int, Drift]:
    """As `estimate_drift`, for each shank that has an estimate."""
    drifts = {
        shank: _checked(fields, f"the drift of shank {shank}")
        for shank, fields in _estimated(times, depths, amplitudes, shanks).items()
        if shank is not None
    }
    return {shank: drift for shank, drift in drifts.items() if drift is not None}


_Fields = tuple[list[float], list[float], list[float], str, list[float]]


def _estimated(
    times: ArrayLike, depths: ArrayLike, amplitudes: ArrayLike, shanks: ArrayLike | None
) -> dict[int | None, _Fields]:
    return _core.estimate_motion(
        numbers("times", times),
        numbers("depths", depths),
        numbers("amplitudes", amplitudes),
        integers("shanks", () if shanks is None else shanks),
    )


def _checked(fields: _Fields, name: str) -> Drift | None:
    bins, windows, displacement, why_none, unmatched = fields
    if not displacement:
        warn(f"there is no estimate of {name}: {why_none}")
        return None
    if unmatched:
        warn(f"{name} is unknown across {unmatched} s, where the spikes cannot be matched")
    return Drift(np.array(bins), np.array(windows), np.reshape(displacement, (len(bins), -1)))
