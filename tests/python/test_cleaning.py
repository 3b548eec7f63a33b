"""Hum and artefacts as operations and in a stream, and the switches of a run's cleaning."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import spikefront as sf

from support import assert_same

RATE = 10000
CHANNELS = 20
POSITIONS = [(0, 50 * c) for c in range(CHANNELS)]
LICKS = np.arange(1234, 19000, 2500)


@pytest.fixture
def parts() -> tuple[Any, Any, Any]:
    """Noise, buzz and licks."""
    rng = np.random.default_rng(5)
    t = np.arange(2 * RATE)[:, None]
    pulses = np.exp(-(((t / RATE * 2 * 60.03 % 1 - 0.5) / 0.04) ** 2))
    licks = sum(np.exp(-(((t - start) / 2) ** 2)) for start in LICKS)
    return (
        rng.normal(0, 5, (len(t), CHANNELS)),
        -80 * (pulses - pulses.mean()) * rng.uniform(0.3, 1.7, CHANNELS),
        -400 * licks * rng.uniform(0.5, 1.5, CHANNELS),
    )


def test_hum_is_fitted_and_removed(parts: Any) -> None:
    noise, buzz, _ = parts
    assert sf.fit_hum(noise, rate=RATE) is None
    hum = sf.fit_hum(noise + buzz, rate=RATE)
    assert hum.frequency == pytest.approx(60.03, abs=0.01) and hum.cycle.shape == (1024, CHANNELS)
    assert np.std(sf.remove_hum(noise + buzz, hum) - noise) < 1 < 10 < buzz.std()
    with pytest.raises(ValueError, match="cycle has the shape"):
        sf.remove_hum(noise, hum._replace(cycle=hum.cycle.T))


def test_artefacts_are_fitted_and_found(parts: Any) -> None:
    noise, _, licks = parts
    x = noise + licks
    assert sf.fit_artefacts(x, np.divide(POSITIONS, 10), rate=RATE) is None
    artefacts = sf.fit_artefacts(x, POSITIONS, rate=RATE)
    mask = sf.find_artefacts(x, sf.subtract_reference(x), artefacts)
    assert set(mask[LICKS]) == {8} and np.count_nonzero(mask) < len(LICKS) * 70


def test_a_stream_takes_both(parts: Any) -> None:
    x = sum(parts).astype("f4")
    hum = sf.fit_hum(x, rate=RATE)
    y = sf.remove_hum(x, hum)
    artefacts = sf.fit_artefacts(y, POSITIONS, rate=RATE)
    referenced = sf.subtract_reference(y)
    whole = sf.blank(referenced, sf.find_artefacts(y, referenced, artefacts))
    assert whole.min() > -30

    detector = sf.Detector(15, hum=hum, artefacts=artefacts, reference="median", neighbours="none")
    results = [*map(detector.push, np.array_split(x, 7)), detector.finish()]
    for _, traces, first in results:
        assert_same(traces, whole[first : first + len(traces)])
    assert first + len(traces) == len(x)


def test_a_line_in_volts_is_a_gap_given_its_step(parts: Any) -> None:
    counts = np.rint(parts[0])
    counts[500:600] = np.rint(np.linspace(-3, 9, 100))[:, None]
    mask = sf.find_blanked(counts * 2e-7, step=2e-7, still=0)
    assert_same(np.flatnonzero(mask), np.arange(500, 600))


def test_a_run_cleans_unless_it_is_told_not_to(faulty: Path, capsys: Any) -> None:
    def steps(**options: Any) -> tuple[int, bool, bool]:
        run = sf.detect(faulty, **options).run
        return run["counts"]["good_channels"], run["settings"]["blank"], "hum_hz" in run["settings"]

    assert steps() == (28, True, True)
    assert "Cleaning drops columns 4,21 (dead)" in capsys.readouterr().err
    assert steps(blank=False, quiet=True) == (28, False, True)
    assert capsys.readouterr().err == ""
    assert steps(clean=False) == (32, False, False)
    with pytest.warns(sf.RecordingWarning, match="kept as asked|is left in"):
        assert steps(drop_bad=False) == (32, True, True)
        assert steps(keep=[4], hum=False) == (29, True, False)
