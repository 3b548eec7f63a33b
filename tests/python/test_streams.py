"""Mistakes that are easy to make with a stream give the right result, or an error."""

import numpy as np
import pytest
import spikefront as sf

from support import POSITIONS, assert_same, stored

NEIGHBOURS = sf.neighbours_within(POSITIONS, 50)


def detector(**options):
    return sf.Detector(50, rate=30000, band=(300, 6000), neighbours=NEIGHBOURS, **options)


def spikes_of(x, **options):
    stream = detector(causal=True, reference="median", **options)
    return np.concatenate([stream.push(chunk).peaks.samples for chunk in np.split(x, 20)])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_causal_detector_recovers_from_one_bad_value(value):
    x = stored().astype("float32")
    expected = spikes_of(x)
    x[1000, 3] = value
    found = spikes_of(x)
    assert len(expected) > 25
    assert_same(found[found > 1200], expected[expected > 1200])


def test_a_column_that_stays_nan_is_refused_unless_it_is_left_out():
    x = np.c_[stored(), np.full(6000, np.nan)]
    assert len(spikes_of(x, columns=range(24))) > 25
    with pytest.raises(ValueError, match="column 24 is NaN"):
        spikes_of(x, columns=range(1, 25))


def test_the_traces_of_a_push_know_their_first_sample():
    stream = detector(causal=True, max_chunk=4000)
    stream.push(stored()[:2000])
    peaks, traces, first = stream.push(stored()[2000:])
    expected = sf.cut_waveforms(traces, peaks, NEIGHBOURS, first_sample=first)
    assert first > 0 and np.isfinite(expected).all()
    plain = sf.Peaks(*peaks)
    for x, spikes in (traces, peaks), (traces.copy(), peaks), (traces, plain):
        assert_same(sf.cut_waveforms(x, spikes, NEIGHBOURS), expected)
    assert_same(
        sf.cut_waveforms(traces, plain._replace(samples=peaks.samples - first), NEIGHBOURS),
        expected,
    )
    located = sf.locate_spikes(traces, peaks, POSITIONS, first_sample=first)
    assert_same(sf.locate_spikes(traces, plain, POSITIONS), located)

    templates = sf.Templates(24)
    templates.add(traces, peaks.samples, peaks.channels)
    assert templates.state().counts.sum() == len(peaks.samples)
    with pytest.raises(ValueError, match=f"pass first_sample={first}"):
        sf.cut_waveforms(traces, sf.Peaks(*(values[:3] for values in peaks)), NEIGHBOURS)
