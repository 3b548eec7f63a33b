"""Each operation against NumPy or SciPy, with the options that the bindings pass on."""

import itertools
from typing import Any

import numpy as np
import pytest
import spikefront as sf
from scipy import signal

from support import CHANNELS, POSITIONS, assert_same, stored

DISTANCES = np.linalg.norm(POSITIONS[:, None] - POSITIONS, axis=2)
NEIGHBOURS = sf.neighbours_within(POSITIONS, 40)


@pytest.fixture(params=["float32 C", "float64 F"])
def x(request: pytest.FixtureRequest) -> Any:
    dtype, order = request.param.split()
    return stored().astype(dtype, order=order)


def test_convert() -> None:
    raw = stored()
    y = sf.convert(raw, "float32", columns=[5, 0], gains=[2, 0.5], offsets=1)
    assert_same(y, (raw[:, [5, 0]] * [2, 0.5] + 1).astype("float32"))
    rounded = sf.convert(np.array([[0.5, 1.5, 1e9, np.nan]]), np.int16)
    assert_same(rounded, np.array([[0, 2, 32767, 0]], "int16"))


@pytest.mark.parametrize(("band", "kind"), [((400, 5000), "bandpass"), (400, "highpass")])
def test_filters(x: Any, band: Any, kind: str) -> None:
    sections = signal.butter(3, band, kind, fs=25000, output="sos")
    options = dict(rate=25000, band=band, order=3, columns=[3, 1], gains=[1, 2])
    chosen = x[:, [3, 1]] * [1, 2]
    both_ways = signal.sosfiltfilt(sections, chosen, axis=0)
    np.testing.assert_allclose(sf.filter_zero_phase(x, **options), both_ways, atol=0.01)

    causal = sf.CausalFilter(**options, gentle=False)
    pieces = np.concatenate([causal.apply(piece) for piece in np.split(x, [1, 1, 777])])
    np.testing.assert_allclose(pieces, signal.sosfilt(sections, chosen - chosen[0], 0), atol=0.01)
    gentle = sf.CausalFilter(**options, gentle=True).apply(x)
    assert_same(sf.CausalFilter(**options).apply(x), gentle)


def test_fir_and_delays(x: Any) -> None:
    assert_same(sf.filter_fir(x, [1, -1], origin=0)[:-1], x[:-1] - x[1:])
    times = np.arange(200)[:, None]
    delays = np.array([0, 0.3, 0.9])
    shifted = sf.filter_fir(np.sin((times + delays) / 2), sf.delay_taps(delays))
    assert np.abs(shifted - np.sin(times / 2))[10:-10].max() < 2e-3


def test_references(x: Any) -> None:
    assert_same(sf.subtract_reference(x), x - np.median(x, axis=1, keepdims=True))
    y = sf.subtract_reference(x, method="mean", groups=[0] * 16 + [1] * 4 + [-1] * 4)
    assert_same(y[:, 16:20], x[:, 16:20] - x[:, 16:20].mean(axis=1, keepdims=True))
    assert_same(y[:, 20:], x[:, 20:])

    ring = [c for c in range(CHANNELS) if 30 < DISTANCES[10, c] <= 55 and c != 11]
    y = sf.subtract_local_reference(x, sf.rings_about(POSITIONS, 30, 55, bad=[11]))
    assert_same(y[:, 10], x[:, 10] - np.median(x[:, ring], axis=1))


def test_matrices(x: Any) -> None:
    covariance = sf.Covariance()
    covariance.add(x[:1000])
    covariance.add(x[1000:])
    np.testing.assert_allclose(covariance.matrix(), x.T.astype(float) @ x / len(x), rtol=1e-6)
    whitening = sf.whitening_matrix(covariance.matrix(), POSITIONS)
    white = sf.ChannelMatrix(whitening[:7]).apply(x)
    np.testing.assert_allclose(white.T @ white / len(x), np.eye(7), atol=1e-4)

    filling = sf.interpolation_matrix(POSITIONS, bad=[4])
    assert filling[4, 4] == 0 and filling[4].sum() == pytest.approx(1)
    assert_same(np.delete(filling, 4, 0), np.delete(np.eye(CHANNELS), 4, 0))
    shanks = np.arange(CHANNELS) % 2
    near = (DISTANCES <= 75) & (shanks[:, None] == shanks)
    smoothing = sf.smoothing_matrix(POSITIONS, shanks=shanks)
    np.testing.assert_allclose(smoothing, np.exp(-DISTANCES / 25) * near)


def test_blanking(x: Any) -> None:
    raw = stored()
    raw[1000:1002] = 512
    raw[3000:3040] = 0
    expected = np.zeros(len(raw), "int16")
    expected[995:1007], expected[3000:3040] = 1, 2
    mask = sf.find_blanked(raw, rail=512, margin=5)
    assert_same(mask, expected)
    assert_same(sf.blank(x, mask), np.where(mask[:, None], 0, x))
    ringing = sf.filter_zero_phase(raw, rate=30000)[1007:1040]
    calm = sf.filter_zero_phase(raw, rate=30000, blanked=mask)[1007:1040]
    assert abs(calm.mean()) < 0.2 * abs(ringing.mean())


def test_noise_peaks_and_deduplication(x: Any) -> None:
    noise = sf.measure_noise(x)
    np.testing.assert_allclose(noise, np.median(abs(x), axis=0) / 0.6744897501960817, rtol=1e-6)

    inner = x[1:-1]
    rows, channels = np.nonzero((inner <= -5 * noise) & (inner < x[:-2]) & (inner <= x[2:]))
    peaks = sf.find_peaks(x, 5 * noise, first_sample=100)
    for actual, expected in zip(
        peaks, (rows + 101, channels.astype("int32"), inner[rows, channels]), strict=True
    ):
        assert_same(actual, expected)
    assert_same(sf.find_peaks(-x, 5 * noise, polarity="positive").samples, rows + 1)

    ranks = np.argsort(np.argsort(peaks.values, kind="stable"))
    rivals = (abs(rows[:, None] - rows) <= 20) & (DISTANCES[np.ix_(channels, channels)] <= 40)
    survives = ~np.any(rivals & (ranks < ranks[:, None]), axis=1)
    assert 20 < survives.sum() < len(rows)
    assert_same(sf.deduplicate(peaks, NEIGHBOURS, window=20).samples, peaks.samples[survives])


def test_far_more_peaks_than_usual() -> None:
    x = np.tile(np.array([[0], [-1]], "float32"), (20000, 3))
    assert len(sf.find_peaks(x, 1).samples) == 3 * 19999


def test_crossings_and_extrema() -> None:
    x = -np.array([[6, 3, 1, 7, 9, 4, 0]], "float32").T
    found = sf.find_crossings(x, 5, direction="falling", releases=2, previous=0, first_sample=10)
    assert found.samples.tolist() == [10, 12, 13, 16]
    assert_same(found.values, np.array([1, -1, 1, -1], "int8"))
    lowest = sf.find_extrema(x, [0, 0], [10, 13], [12, 16], direction="falling", first_sample=10)
    assert (lowest.samples.tolist(), lowest.values.tolist()) == ([10, 14], [-6, -9])


def test_descriptions(x: Any) -> None:
    peaks = sf.deduplicate(sf.find_peaks(x, 60, first_sample=50), NEIGHBOURS)
    rows = NEIGHBOURS[peaks.channels][:, None]
    times = peaks.samples[:, None, None] - 50 + np.arange(-10, 15)[:, None]
    expected = np.where(rows >= 0, x[times, rows], 0)
    options = dict(before=10, first_sample=50)
    assert_same(sf.cut_waveforms(x, peaks, NEIGHBOURS, width=25, **options), expected)

    basis = np.random.default_rng(1).integers(-3, 4, (2, 25))
    features = sf.extract_features(x, peaks, NEIGHBOURS, basis, **options)
    assert_same(features, (basis @ expected).astype(x.dtype))

    templates = sf.Templates(NEIGHBOURS[:20], width=25, before=10)
    templates.add(x, peaks.samples, peaks.channels, first_sample=50)
    state = templates.state()
    assert_same(state.counts, np.bincount(peaks.channels, minlength=CHANNELS)[:20])
    assert state.skipped == np.sum(peaks.channels >= 20) > 0
    unit = state.counts.argmax()
    own = expected[peaks.channels == unit].astype(float)
    np.testing.assert_allclose(state.mean[unit], own.mean(axis=0), atol=1e-9)
    np.testing.assert_allclose(state.std[unit], own.std(axis=0), atol=1e-9)

    sizes = np.ptp(x[peaks.samples[:, None] - 50 + np.arange(-15, 15)], axis=1)
    sizes *= DISTANCES[peaks.channels] <= 75
    centres = sf.locate_spikes(x, peaks, POSITIONS, method="centre", first_sample=50)
    np.testing.assert_allclose(centres[:, :2], sizes @ POSITIONS / sizes.sum(1)[:, None], rtol=1e-5)
    assert np.all(sf.locate_spikes(x, peaks, POSITIONS, first_sample=50)[:, 2] >= 1)


def test_drift() -> None:
    random = np.random.default_rng(2)
    times = random.uniform(0, 40, 20000)
    depths = random.choice(random.uniform(0, 400, 30), 20000) + times / 2
    drift = sf.estimate_drift(times, depths, np.ones(20000))
    assert np.abs(drift.displacement - (drift.times[:, None] - 20) / 2).max() < 1
    with pytest.warns(sf.RecordingWarning, match="no estimate"):
        assert sf.estimate_drift([], [], []) is None


def test_detector_finds_what_the_operations_do() -> None:
    raw = np.c_[stored(30000), np.zeros(30000, "int16")]
    first = dict(rate=30000, band=(300, 5000), columns=range(CHANNELS), gains=2)
    delays, groups = np.linspace(0, 0.9, CHANNELS), np.arange(CHANNELS) // 12
    matrix = sf.interpolation_matrix(POSITIONS, bad=[3])
    y = sf.filter_fir(sf.filter_zero_phase(raw, **first), sf.delay_taps(delays))
    y = sf.ChannelMatrix(matrix).apply(sf.subtract_reference(y, groups=groups))
    expected = sf.deduplicate(sf.find_peaks(y, 70, polarity="both"), NEIGHBOURS, window=20)

    detector = sf.Detector(
        70,
        **first,
        delays=delays,
        reference="median",
        groups=groups,
        matrix=matrix,
        polarity="both",
        neighbours=NEIGHBOURS,
        window=20,
    )
    found = [detector.push(chunk) for chunk in np.array_split(raw, 7)] + [detector.finish()]
    assert len(expected.samples) > 100
    for i in range(3):
        assert_same(np.concatenate([each.peaks[i] for each in found]), expected[i])
    for _, traces, start in found:
        assert_same(traces, y[start : start + len(traces)])


def test_views_of_any_shape_and_pitch() -> None:
    for samples, channels, order in itertools.product([0, 1, 5], [1, 3], "CF"):
        x = np.asarray(stored(9), "float32", order=order)[2 : 2 + samples, 1 : 1 + channels]
        x.flags.writeable = False
        assert_same(sf.subtract_reference(x), x - np.median(x, axis=1, keepdims=True))
        assert_same(sf.filter_fir(x, [2]), 2 * x)


def test_out_and_layout(x: Any) -> None:
    y = sf.subtract_reference(x)
    assert y.flags.f_contiguous == x.flags.f_contiguous
    assert sf.subtract_reference(x, out=x) is x
    assert_same(x, y)


def test_a_table_that_is_changed_in_place_is_read_again(x: Any) -> None:
    gains = np.ones(CHANNELS)
    for gains[3] in range(100):
        assert_same(sf.convert(x, x.dtype, gains=gains)[:, 3], x[:, 3] * float(gains[3]))
