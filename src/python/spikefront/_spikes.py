"""The operations that find spikes, and those that describe them.

`x` is float32 or float64, (samples, channels), and its first row has the number `first_sample`.
Those that read about spikes know it for the traces of a push, and else take 0.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import integers, sites_of, whole
from ._call import Array, Call, begin
from ._numbering import first_sample_of

Polarity: TypeAlias = Literal["negative", "positive", "both"]
Direction: TypeAlias = Literal["rising", "falling"]
Edges: TypeAlias = Literal["repeat", "skip"]


class Peaks(NamedTuple):
    """Three arrays of one length, beside the traces that they were found in."""

    samples: Array
    """int64."""
    channels: Array
    """int32."""
    values: Array
    """The traces there."""


class DetectedPeaks(Peaks):
    """Those of a `Detection`, whose traces hold only `margins` before and after each."""

    traces_shape: tuple[int, ...] = ()
    margins = 0, 0
    first_sample = 0


def _lend_spikes(
    call: Call, x: Array, peaks: Peaks, before: int, width: int, first_sample: int | None
) -> tuple[tuple[object, object], int]:
    """The samples and the channels, and the number of the first row of `x`."""
    if isinstance(peaks, DetectedPeaks) and tuple(x.shape) == peaks.traces_shape:
        first_sample = peaks.first_sample if first_sample is None else first_sample
        read = whole("before", before), whole("width", width) - before
        if read[0] > peaks.margins[0] or read[1] > peaks.margins[1]:
            raise ValueError(
                f"{read[0]} samples before a spike and {read[1]} from it on are read, but the "
                f"detector's before and after are only {peaks.margins[0]} and {peaks.margins[1]}"
            )
    lent = call.lend("peaks.samples", peaks[0]), call.lend("peaks.channels", peaks[1])
    return lent, first_sample_of(x, peaks[0], first_sample)


def measure_noise(x: Array) -> Array:
    """Each channel's `median(|x|) / 0.6745`: the deviation of its noise, without its spikes."""
    call, lent = begin(x)
    _core.measure_noise(call, lent)
    return call.result()


def find_peaks(
    x: Array, heights: Array, *, polarity: Polarity = "negative", first_sample: int = 0
) -> Peaks:
    """The local extrema that reach their channel's threshold in size, by sample and then channel.

    A flat top counts at its first sample, and a threshold of infinity skips a channel. Waits.
    """
    call, lent = begin(x)
    first = whole("first_sample", first_sample)
    _core.find_peaks(call, lent, call.values("heights", heights), polarity, first)
    return Peaks(*call.results())


def deduplicate(
    peaks: Peaks,
    neighbours: ArrayLike,
    *,
    window: int = 30,
    heights: Array | None = None,
    keep_ties: bool = False,
) -> Peaks:
    """The peaks that have no stronger one within `window` samples on their `neighbours_within`.

    Strength is `|value|`, over the channel's threshold if `heights` is given. Of equals, the
    earlier sample and then the lower channel wins, unless `keep_ties` keeps all at one sample.
    Peaks on channels that have no row are dropped. Waits.
    """
    call, samples = begin(peaks[0], "peaks.samples")
    _core.deduplicate(
        call,
        samples,
        call.lend("peaks.channels", peaks[1]),
        call.lend("peaks.values", peaks[2]),
        integers("neighbours", neighbours),
        whole("window", window),
        call.values("heights", heights),
        bool(keep_ties),
    )
    return Peaks(*call.results())


def find_crossings(
    x: Array,
    levels: Array,
    *,
    direction: Direction = "rising",
    releases: Array | None = None,
    previous: Array | None = None,
    first_sample: int = 0,
) -> Peaks:
    """Where each channel reaches its level (value 1), and where it drops below its release (-1).

    A falling level of 50 is reached at -50. `releases` are by default the levels. `previous` is the
    last row of the traces before these. The values are int8. Waits.
    """
    call, lent = begin(x)
    _core.find_crossings(
        call,
        lent,
        call.values("levels", levels),
        direction,
        call.values("releases", releases),
        call.values("previous", previous),
        whole("first_sample", first_sample),
    )
    return Peaks(*call.results())


def find_extrema(
    x: Array,
    channels: ArrayLike,
    starts: ArrayLike,
    stops: ArrayLike,
    *,
    direction: Direction = "rising",
    first_sample: int = 0,
) -> Peaks:
    """The highest point, or if falling the lowest, of each interval `x[start:stop, channel]`.

    The intervals are given on the host. An empty one gives its start and NaN. Waits.
    """
    call, lent = begin(x)
    intervals = integers("channels", channels), integers("starts", starts), integers("stops", stops)
    _core.find_extrema(call, lent, *intervals, direction, whole("first_sample", first_sample))
    return Peaks(*call.results())


def cut_waveforms(
    x: Array,
    peaks: Peaks,
    neighbours: ArrayLike,
    *,
    before: int = 30,
    width: int = 90,
    edges: Edges = "repeat",
    first_sample: int | None = None,
) -> Array:
    """(peaks, width, slots): the traces from `before` each peak, on its row of `neighbours`.

    Unused slots are 0. Past an end of `x` the nearest sample repeats, or with `edges="skip"` the
    waveform is NaN, as it is for a peak outside `x`.
    """
    call, lent = begin(x)
    rows = integers("neighbours", neighbours)
    spikes, first = _lend_spikes(call, x, peaks, before, width, first_sample)
    span = whole("before", before), whole("width", width), edges, first
    _core.cut_waveforms(call, lent, *spikes, rows, *span, None)
    return call.result()


def extract_features(
    x: Array,
    peaks: Peaks,
    neighbours: ArrayLike,
    basis: Array,
    *,
    before: int = 30,
    edges: Edges = "repeat",
    first_sample: int | None = None,
) -> Array:
    """(peaks, components, slots): `basis @ cut_waveforms(...)`, without storing the waveforms.

    `basis` is (components, width), such as a result's `feature_basis`.
    """
    call, lent = begin(x)
    shape = np.shape(basis)
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"basis has the shape {tuple(shape)}, but needs (components, width)")
    flat = call.values("basis", basis.reshape(-1) if hasattr(basis, "reshape") else basis)
    rows = integers("neighbours", neighbours)
    spikes, first = _lend_spikes(call, x, peaks, before, shape[1], first_sample)
    span = whole("before", before), shape[1], edges, first
    _core.cut_waveforms(call, lent, *spikes, rows, *span, flat)
    return call.result()


def locate_spikes(
    x: Array,
    peaks: Peaks,
    positions: ArrayLike,
    *,
    shanks: ArrayLike | None = None,
    bad: ArrayLike = (),
    method: Literal["point", "centre"] = "point",
    radius: float = 75,
    reach: int = 15,
    edges: Edges = "repeat",
    first_sample: int | None = None,
) -> Array:
    """(peaks, 3): x, y and z in µm, by monopolar triangulation or as the centre of mass.

    Amplitudes are peak to peak over `reach` samples to either side, on the good channels of the
    peak's shank within `radius` µm.
    """
    call, lent = begin(x)
    sites = sites_of(positions, shanks, bad)
    spikes, first = _lend_spikes(call, x, peaks, reach, 2 * reach, first_sample)
    span = whole("reach", reach), edges, first
    _core.locate_spikes(call, lent, *spikes, sites, method, radius, *span)
    return call.result()
