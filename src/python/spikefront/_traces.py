"""The operations from traces to traces.

`x` is (samples, channels). `out`, if given, receives the result and is returned. Values per
channel may be one number for all, anything on the host that NumPy reads, or an array beside `x`.
"""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Band, compressed, design_of, integers, integers_if_given, numbers, whole
from ._call import Array, begin

Method: TypeAlias = Literal["median", "mean"]


def convert(
    x: Array,
    dtype: Any,
    *,
    columns: ArrayLike | None = None,
    gains: Array | None = None,
    offsets: Array | None = None,
    out: Array | None = None,
) -> Array:
    """`x[:, columns] * gains + offsets` as `dtype`, with one rounding.

    Both types are int16, float32 or float64. To int16 it rounds to nearest and saturates. `out` may
    have the other layout.
    """
    call, lent = begin(x)
    is_torch = str(dtype).startswith("torch.")
    _core.convert(
        call,
        lent,
        str(dtype).removeprefix("torch.") if is_torch else _dtype_name(dtype),
        integers_if_given("columns", columns),
        call.values("gains", gains),
        call.values("offsets", offsets),
        call.lend_out(out),
    )
    return call.result()


def _dtype_name(dtype: Any) -> str:
    return str(np.dtype(dtype).type.__name__)


def filter_zero_phase(
    x: Array,
    *,
    rate: float,
    band: Band = (300, 6000),
    order: int = 5,
    columns: ArrayLike | None = None,
    gains: Array | None = None,
    blanked: Array | None = None,
    out: Array | None = None,
) -> Array:
    """Filters `x[:, columns] * gains` forwards and backwards, as `scipy.signal.sosfiltfilt` does.

    The filter is Butterworth's. `rate` and `band` are in Hz, and one number is a high-pass. `x` may
    be int16, which gives float32. The edges of what `find_blanked` marks in `blanked` do not ring.
    """
    call, lent = begin(x)
    _core.filter(
        call,
        lent,
        design_of(rate, band, order),
        integers_if_given("columns", columns),
        call.values("gains", gains),
        None if blanked is None else call.lend("blanked", blanked),
        call.lend_out(out),
        None,
    )
    return call.result()


def filter_fir(
    x: Array, taps: ArrayLike, *, origin: int | None = None, out: Array | None = None
) -> Array:
    """`y[t] = sum(taps[k] * x[t + k - origin])`. Past an end of `x`, the nearest sample repeats.

    `taps` has up to 256 values, or a row of them for each channel. `origin` is by default half
    their length, rounded down, which is what `delay_taps` needs.
    """
    call, lent = begin(x)
    weights = numbers("taps", taps)
    if weights.ndim not in (1, 2):
        raise ValueError(f"taps has {weights.ndim} dimensions, but must have 1 or 2")
    length = weights.shape[-1]
    middle = length // 2 if origin is None else whole("origin", origin)
    _core.filter_fir(call, lent, weights, length, middle, call.lend_out(out))
    return call.result()


def subtract_reference(
    x: Array,
    *,
    method: Method = "median",
    groups: ArrayLike | None = None,
    out: Array | None = None,
) -> Array:
    """Subtracts, at each sample, the exact median or the mean across channels.

    `groups` has each channel's group, such as its shank, or -1 for one that is in no estimate and
    is copied unchanged. `out` may be `x`.
    """
    call, lent = begin(x)
    table = integers_if_given("groups", groups)
    _core.subtract_reference(call, lent, method, table, call.lend_out(out))
    return call.result()


def subtract_local_reference(
    x: Array, rings: ArrayLike, *, method: Method = "median", out: Array | None = None
) -> Array:
    """Subtracts from each channel the median or the mean of its row of `rings_about`."""
    call, lent = begin(x)
    _core.subtract_local_reference(call, lent, integers("rings", rings), method, call.lend_out(out))
    return call.result()


class ChannelMatrix:
    """Applies a matrix of (outputs, inputs) at each sample, and spends no time on its zeros."""

    def __init__(self, matrix: ArrayLike) -> None:
        dense = numbers("matrix", matrix)
        if dense.ndim != 2:
            raise ValueError(f"matrix has the shape {dense.shape}, but needs (outputs, inputs)")
        is_used = dense != 0
        self._inputs = dense.shape[1]
        rows = compressed(np.broadcast_to(np.arange(self._inputs), dense.shape), is_used)
        self._offsets, self._channels = (np.array(part, np.int64) for part in rows)
        self._weights = dense[is_used]

    def apply(self, x: Array, *, out: Array | None = None) -> Array:
        """`x @ matrix.T`, with the same bits on every device."""
        call, lent = begin(x)
        parts = self._offsets, self._channels, self._weights, self._inputs
        _core.apply_matrix(call, lent, *parts, call.lend_out(out))
        return call.result()

    def _as_step(self) -> tuple[Any, ...]:
        rows = self._offsets.tolist(), self._channels.tolist()
        return rows, self._weights.tolist(), self._inputs
