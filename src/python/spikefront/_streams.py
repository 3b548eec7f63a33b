"""What carries a state from call to call. Each keeps it where the first array was."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import (
    Band,
    Numbers,
    design_of,
    integers,
    integers_if_given,
    numbers,
    rows_of,
    whole,
)
from ._call import Array, Call
from ._cleaning import Artefacts, Hum
from ._correction import DriftCorrector
from ._numbering import first_sample_of, remember
from ._spikes import DetectedPeaks, Edges, Peaks, Polarity
from ._stateful import Stateful
from ._steps import cleaning_of, steps_of
from ._traces import Method


class CausalFilter(Stateful):
    """Filters a stream forwards only, as `scipy.signal.sosfilt` does from a steady state.

    The options are those of `filter_zero_phase`. `gentle` gives the low edge the order 1, so that
    it does not ring and make a large spike count twice.
    """

    def __init__(
        self,
        *,
        rate: float,
        band: Band = (300, 6000),
        order: int = 5,
        gentle: bool = True,
        columns: ArrayLike | None = None,
        gains: Array | None = None,
    ) -> None:
        super().__init__()
        self._design = design_of(rate, band, order, gentle)
        self._columns = integers_if_given("columns", columns)
        self._gains = gains

    def apply(self, x: Array, *, out: Array | None = None) -> Array:
        """Filters the next samples. How the stream is cut into calls changes no bit."""
        with self._lock:
            call, lent = self._begin(x)
            gains = call.values("gains", self._gains)
            given = call.lend_out(out)
            _core.filter(call, lent, self._design, self._columns, gains, None, given, self._state)
            return call.result()


class Covariance(Stateful):
    """The mean of `x[t, i] * x[t, j]` over all samples that are added. No mean is subtracted."""

    def add(self, x: Array) -> None:
        """Takes in more samples."""
        with self._lock:
            call, lent = self._begin(x)
            self._channels = _core.add_to_covariance(call, lent, self._state)
            call.results()

    def matrix(self) -> Numbers:
        """The covariance so far, on the host, for `whitening_matrix`. Waits."""
        with self._lock:
            call = self._resume()
            means = np.empty((self._channels, self._channels))
            _core.read_covariance(call, self._state, means)
            return means


class TemplateState(NamedTuple):
    """What `Templates` holds, beside the traces that it was given."""

    mean: Array
    """float64, (units, width, slots), with 0 in unused slots."""
    std: Array
    """The standard deviation, in the same form."""
    counts: Array
    """The spikes of each unit."""
    skipped: int
    """The spikes with no such unit, outside the traces, or skipped at an edge."""


class Templates(Stateful):
    """A running mean and deviation of each unit's waveforms.

    `units` is their number, and then each has all channels; or a row of channels for each, padded
    with -1. The other options are those of `cut_waveforms`.
    """

    def __init__(
        self,
        units: int | ArrayLike,
        *,
        before: int = 30,
        width: int = 90,
        edges: Edges = "repeat",
    ) -> None:
        super().__init__()
        self._options = (
            integers("units", units).copy(),
            whole("before", before),
            whole("width", width),
            edges,
        )

    def add(
        self, x: Array, samples: Array, labels: Array, *, first_sample: int | None = None
    ) -> None:
        """Adds the waveform at each of `samples` (int64) to the unit in `labels` (int32)."""
        with self._lock:
            call, lent = self._begin(x)
            spikes = call.lend("samples", samples), call.lend("labels", labels)
            first = first_sample_of(x, samples, first_sample)
            _core.add_to_templates(call, lent, self._state, *spikes, first, *self._options)
            call.results()

    def state(self, *, ddof: int = 0) -> TemplateState:
        """The templates so far. Waits."""
        with self._lock:
            call = self._resume()
            skipped = _core.read_templates(call, self._state, whole("ddof", ddof))
            mean, std, counts = call.results()
            return TemplateState(mean, std, counts, skipped)


class Detection(NamedTuple):
    """What a push has made final. The arrays are the caller's to keep."""

    peaks: Peaks
    """Numbered from the stream's first sample."""
    traces: Array
    """Preprocessed. They cover `before` and `after` about each peak."""
    first_sample: int
    """The number of the first row of `traces`."""


class Detector(Stateful):
    """Preprocesses a stream, and finds the spikes that one array of all of it would give.

    `heights` has a value for each channel, or one for all, in the unit that `gains` give. Chunks
    are int16, float32 or float64, of up to `max_chunk` samples: by default as many as the first.

    Each step is off unless it is named. In their order they are:

    - `blank`: gaps and saturation, with `rail` if it is known, as for `find_blanked`;
    - `columns`, `gains`, and with `rate` the `band`, as for `filter_zero_phase`. `causal` filters
      as a gentle `CausalFilter` does, and so waits for no later samples;
    - `hum`, from `fit_hum`;
    - `delays`, as for `delay_taps`;
    - `artefacts`, from `fit_artefacts`;
    - `reference`, within `groups` or `rings`;
    - `matrix`, as for `ChannelMatrix`;
    - `drift`, which corrects as that `DriftCorrector` was made to;
    - `polarity`, `neighbours` and `window`, as for `find_peaks` and `deduplicate`. Several channels
      need `neighbours`, or "none" to have a spike reported on every channel that sees it.

    `window`, `before` and `after` are in samples: by default 1, 1 and 2 ms at `rate`, and without a
    filter 30, 30 and 60.
    """

    def __init__(
        self,
        heights: ArrayLike,
        *,
        max_chunk: int | None = None,
        blank: bool = False,
        rail: float | None = None,
        columns: ArrayLike | None = None,
        gains: ArrayLike | None = None,
        rate: float | None = None,
        band: Band | None = None,
        order: int = 5,
        causal: bool = False,
        hum: Hum | None = None,
        delays: ArrayLike | None = None,
        artefacts: Artefacts | None = None,
        reference: Method | None = None,
        groups: ArrayLike | None = None,
        rings: ArrayLike | None = None,
        matrix: ArrayLike | None = None,
        drift: DriftCorrector | None = None,
        polarity: Polarity = "negative",
        neighbours: ArrayLike | Literal["none"] | None = None,
        window: int | None = None,
        before: int | None = None,
        after: int | None = None,
    ) -> None:
        super().__init__()
        self._heights = numbers("heights", heights).copy()
        self._max_chunk = None if max_chunk is None else whole("max_chunk", max_chunk)
        self._drift = drift
        self._displacement: Numbers | None = None
        self._options = cleaning_of(blank, rail, hum, artefacts) | steps_of(
            columns, gains, rate, band, order, causal, delays, reference, groups, rings, matrix
        )
        self._options |= dict(
            drift=None if drift is None else drift._step,
            polarity=polarity,
            window=window,
            before=before,
            after=after,
        )
        if isinstance(neighbours, str) and neighbours == "none":
            self._options["alone"] = True
        elif neighbours is not None:
            self._options["neighbours"] = rows_of("neighbours", neighbours)

    def set_displacement(self, displacement: ArrayLike | None) -> None:
        """For later pushes, as `DriftCorrector.set_displacement`."""
        if self._drift is None:
            raise ValueError("a displacement needs the option drift, which has the positions")
        self._displacement = self._drift._for_each_channel(displacement)

    def push(self, x: Array) -> Detection:
        """Takes the next samples, and returns the spikes that are now final. Waits.

        A NaN costs the spikes about it. A column that stays NaN would cost all, and is refused.
        """
        with self._lock:
            call, lent = self._begin(x)
            self._refuse_lasting_nan(x)
            options = self._heights, self._max_chunk, self._options, self._displacement
            extent = _core.push(call, lent, self._state, *options)
            self._displacement = None
            return _detection(call, *extent)

    def _refuse_lasting_nan(self, x: Array) -> None:
        if "float" not in str(x.dtype) or x.ndim != 2 or len(x) < 2:
            return
        first, last = x[0], x[-1]
        if not (is_nan := (first != first) & (last != last)).any():
            return
        chosen = self._options["columns"]
        for column, is_lasting in enumerate(is_nan.tolist()):
            if is_lasting and (chosen is None or column in chosen):
                raise ValueError(
                    f"column {column} is NaN at both ends of this chunk: leave it out of columns, "
                    "or fill what is missing with zeros and pass blank=True"
                )

    def finish(self) -> Detection:
        """Ends the stream, and returns the rest. Waits."""
        with self._lock:
            call = self._resume()
            return _detection(call, *_core.finish(call, self._state))


def _detection(call: Call, first_sample: int, before: int, after: int) -> Detection:
    *arrays, traces = call.results()
    peaks = DetectedPeaks(*arrays)
    peaks.traces_shape, peaks.margins = tuple(traces.shape), (before, after)
    peaks.first_sample = first_sample
    remember(traces, first_sample)
    return Detection(peaks, traces, first_sample)
