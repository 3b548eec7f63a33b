"""Sorted units: learning their templates, and finding their spikes in arrays and streams."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Band, Integers, Numbers, integers, sites_of, whole
from ._call import Array, Call
from ._cleaning import Artefacts, Hum
from ._correction import drifts_of, for_each_channel
from ._listener import warn
from ._result import PathLike, Result
from ._stateful import Stateful
from ._steps import cleaning_of, steps_of
from ._tables import Drift
from ._traces import Method


class Units:
    """Sorted units, with the steps that lead from a recording to their templates.

    `Units(source)` opens those of a `Result` of `sort` or `match`, of its folder, or of a file of
    `save`.
    They can be pickled.
    """

    def __init__(self, source: PathLike | Result) -> None:
        path = source._only("units").current() if isinstance(source, Result) else Path(source)
        self._bank = _core.Bank.read(path)

    @classmethod
    def _of(cls, bank: _core.Bank) -> "Units":
        units = cls.__new__(cls)
        units._bank = bank
        return units

    @property
    def ids(self) -> Integers:
        """Of each unit. `UnitSpikes.units` counts places in this."""
        return np.array(self._bank.ids(), np.int64)

    @property
    def before(self) -> int:
        """The samples of a template before its spike."""
        return self._bank.before

    @property
    def templates(self) -> NDArray[np.float32]:
        """(units, width, channels): whitened, and where the tissue is nearest to rest."""
        bank = self._bank
        waveforms = [np.array(bank.waveform(unit), np.float32) for unit in range(len(self))]
        return np.array(waveforms, np.float32).reshape(len(self), bank.width, bank.channels)

    def save(self, file: PathLike, *, overwrite: bool = False) -> None:
        """Writes a `units.json`."""
        with open(file, "w" if overwrite else "x", encoding="ascii") as output:
            output.write(self._bank.to_json())

    def __len__(self) -> int:
        return len(self._bank.ids())

    def __reduce__(self) -> tuple[Any, ...]:
        return _units_from_json, (self._bank.to_json(),)

    def __repr__(self) -> str:
        bank = self._bank
        return f"<spikefront.Units: {len(self)} on {bank.channels} channels at {bank.rate:g} Hz>"


def _units_from_json(text: str) -> Units:
    return Units._of(_core.Bank.from_json(text))


class UnitSpikes(NamedTuple):
    """Sorted spikes, by sample and then unit."""

    samples: Array
    """int64."""
    units: Array
    """int32: the place of each one's unit in `Units.ids`."""
    amplitudes: Array
    """float32: the multiple of the template."""
    gains: Array
    """float32: by how much each lowers the squared residual."""


def learn_units(
    x: NDArray[Any],
    samples: ArrayLike,
    ids: ArrayLike,
    positions: ArrayLike,
    *,
    rate: float,
    shanks: ArrayLike | None = None,
    drift: Drift | Mapping[int, Drift] | None = None,
    live: bool = False,
    columns: ArrayLike | None = None,
    gains: ArrayLike | None = None,
    band: Band | None = (300, 6000),
    order: int = 5,
    delays: ArrayLike | None = None,
    reference: Method | None = None,
    groups: ArrayLike | None = None,
    rings: ArrayLike | None = None,
    matrix: ArrayLike | None = None,
    blank: bool = False,
    rail: float | None = None,
    hum: Hum | None = None,
    artefacts: Artefacts | None = None,
) -> Units:
    """Learns the templates of the units with these `ids` that fired at `samples` of `x`.

    `x` is a NumPy array or memmap of int16 or float32, as it was recorded. `positions` has a row
    for each channel. `live` learns for a live `Matcher`. The steps are those of a `Detector`, and
    with no `matrix` a whitening is fitted. A unit that cannot be learnt is named in a warning.
    """
    if not isinstance(x, np.ndarray):
        raise TypeError(f"x is a {type(x).__name__}, but must be an array of NumPy")
    times, labels = integers("samples", samples).ravel(), integers("ids", ids).ravel()
    if times.size != labels.size:
        raise ValueError(f"samples has {times.size} values, and ids {labels.size}")
    sites = sites_of(positions, shanks)
    design = None if band is None else rate, band, order, bool(live) and band is not None
    steps = steps_of(columns, gains, *design, delays, reference, groups, rings, matrix)
    if steps["gains"] is not None and len(steps["gains"]) == 1:
        steps["gains"] *= len(sites)
    by_time = np.argsort(times, kind="stable")
    bank, sparse, shapeless = _core.learn_units(
        x,
        (times[by_time], labels[by_time]),
        sites,
        rate,
        steps | cleaning_of(blank, rail, hum, artefacts),
        drifts_of(drift, sites[:, 3]),
        bool(live),
    )
    for left_out, reason in (sparse, "too few spikes"), (shapeless, "no waveform above the noise"):
        if left_out:
            warn(f"units {', '.join(map(str, left_out))} are left out, for having {reason}")
    return Units._of(bank)


def _rule_of(
    units: Units, threshold: float, rounds: int | None, drift: Drift | Mapping[int, Drift] | None
) -> tuple[object, ...]:
    if not isinstance(units, Units):
        raise TypeError(f"units is a {type(units).__name__}, but must be Units")
    count = None if rounds is None else whole("rounds", rounds)
    return units._bank, float(threshold), count, drifts_of(drift, units._bank.shanks())


class TemplateMatcher(Stateful):
    """Finds the spikes of `units` in whitened float32 traces, also where they overlap.

    A spike must lower the squared residual by `threshold` squared. Each of the `rounds`, by default
    5, finds those that the one before has uncovered. `drift` is as for `DriftCorrector`, but it
    moves the templates.
    """

    def __init__(
        self,
        units: Units,
        *,
        threshold: float = 7,
        rounds: int | None = None,
        drift: Drift | Mapping[int, Drift] | None = None,
    ) -> None:
        super().__init__()
        self._rule = _rule_of(units, threshold, rounds, drift)

    def find(self, x: Array, *, first_sample: int = 0) -> UnitSpikes:
        """`first_sample` is the number of the first row of `x`, which tells the time. Waits."""
        with self._lock:
            call, lent = self._begin(x)
            first = whole("first_sample", first_sample)
            _core.match_templates(call, lent, self._state, self._rule, first)
            return _spikes_of(call)

    def residual(self, x: Array, spikes: UnitSpikes, *, first_sample: int = 0) -> Array:
        """`x` less the fitted template of each of `spikes`, which are ordered by time."""
        with self._lock:
            call, lent = self._begin(x)
            arrays = [call.lend("spikes", each) for each in spikes[:3]]
            first = whole("first_sample", first_sample)
            _core.subtract_templates(call, lent, self._state, self._rule, first, *arrays)
            return call.result()


class Matcher(Stateful):
    """Preprocesses a stream as `units` were learnt, and finds their spikes, with any chunks.

    Chunks are int16 or float32, of up to `max_chunk` samples: by default as many as the first.
    `live` returns each spike within 2 ms, and takes units that were learnt for it. It follows no
    `drift`, but a displacement that is set, of up to `max_displacement` µm. The other options are
    those of `TemplateMatcher` and `Detector`.
    """

    def __init__(
        self,
        units: Units,
        *,
        max_chunk: int | None = None,
        threshold: float = 7,
        rounds: int | None = None,
        drift: Drift | Mapping[int, Drift] | None = None,
        live: bool = False,
        max_displacement: float = 0,
        blank: bool = False,
        rail: float | None = None,
        hum: Hum | None = None,
        artefacts: Artefacts | None = None,
    ) -> None:
        super().__init__()
        self._rule = _rule_of(units, threshold, rounds, drift)
        self._channels = units._bank.channels
        self._limit = float(max_displacement)
        self._options = cleaning_of(blank, rail, hum, artefacts) | dict(
            max_chunk=None if max_chunk is None else whole("max_chunk", max_chunk),
            live=bool(live),
            max_displacement=self._limit,
        )
        self._displacement: Numbers | None = None

    def set_displacement(self, displacement: ArrayLike) -> None:
        """Where the tissue lies for later live pushes: in µm, for each channel or for all."""
        values = for_each_channel(displacement, self._channels)
        if not self._options["live"] or np.abs(values).max() > self._limit:
            raise ValueError("a displacement needs live, and a max_displacement that covers it")
        self._displacement = values

    def push(self, x: Array) -> UnitSpikes:
        """Takes the next samples, and returns the spikes that are now final. Waits."""
        with self._lock:
            call, lent = self._begin(x)
            rest = self._rule, self._options, self._displacement
            _core.push_to_matcher(call, lent, self._state, *rest)
            self._displacement = None
            return _spikes_of(call)

    def finish(self) -> UnitSpikes:
        """Ends the stream, and returns the rest. Waits."""
        with self._lock:
            call = self._resume()
            _core.finish_matcher(call, self._state)
            return _spikes_of(call)


def _spikes_of(call: Call) -> UnitSpikes:
    return UnitSpikes(*call.results())
