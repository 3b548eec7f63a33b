"""PyTorch, CuPy and JAX give NumPy's bits, wherever they are installed and have their device."""

import functools
import gc
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import spikefront as sf

from support import CHANNELS, POSITIONS, assert_same, stored

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

NEIGHBOURS = sf.neighbours_within(POSITIONS, 40)
BASIS = np.random.default_rng(0).normal(size=(3, 90)).astype("float32")


@dataclass
class Library:
    module: Any
    put: Callable[[Any], Any]
    get: Callable[[Any], Any]


def load(name: str, device: str) -> Library:
    module = pytest.importorskip(name)
    if name == "torch":
        if device == "cuda" and not module.cuda.is_available():
            pytest.skip("PyTorch has no GPU")
        return Library(module, lambda a: module.tensor(a, device=device), lambda a: a.cpu().numpy())
    if name == "cupy":
        if not module.is_available():
            pytest.skip("CuPy has no GPU")
        return Library(module, module.asarray, lambda a: a.get(order="A"))
    if device == "cuda" and module.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    return Library(module, lambda a: module.device_put(a, module.devices(device)[0]), np.asarray)


@functools.cache
def units() -> sf.Units:
    """One that fires at every spike of `stored`."""
    x = stored()
    samples = np.arange(100, len(x) - 100, 170)
    x[samples, 5] -= 300
    return sf.learn_units(x, samples, np.zeros_like(samples), POSITIONS, rate=30000)


def everything(raw: Any, put: Callable[[Any], Any]) -> list[Any]:
    """The results of every operation."""
    mask = sf.find_blanked(raw, rail=100, margin=3)
    x = sf.filter_zero_phase(raw, rate=30000, gains=put(np.full(CHANNELS, 2, "f4")), blanked=mask)
    x = sf.blank(sf.filter_fir(x, sf.delay_taps(np.linspace(0, 0.9, CHANNELS))), mask)
    y = sf.subtract_reference(x, groups=np.arange(CHANNELS) % 2)
    noise = sf.measure_noise(y)
    peaks = sf.deduplicate(sf.find_peaks(y, 4 * noise), NEIGHBOURS, heights=noise)
    templates = sf.Templates(NEIGHBOURS)
    templates.add(y, peaks.samples, peaks.channels)
    covariance = sf.Covariance()
    covariance.add(y)
    detector = sf.Detector(60, rate=30000, band=300, reference="median", neighbours=NEIGHBOURS)
    detections = detector.push(raw), detector.finish()
    matcher, operation = sf.Matcher(units()), sf.TemplateMatcher(units(), threshold=100)
    matches = operation.find(y)
    return [
        *matcher.push(raw),
        *matcher.finish(),
        *matches,
        operation.residual(y, matches),
        mask,
        y,
        noise,
        *peaks,
        *templates.state()[:3],
        *(array for found in detections for array in (*found.peaks, found.traces)),
        *sf.find_peaks(y, np.inf),
        *sf.find_crossings(y, 40),
        *sf.find_extrema(y, [1, 2], [0, 500], [900, 700]),
        sf.convert(y, "int16", columns=[2, 1], gains=0.5),
        sf.convert(y, "float64"),
        sf.remove_hum(x, sf.Hum(3000, 50, np.eye(60, CHANNELS), np.ones(CHANNELS))),
        sf.find_artefacts(
            x, y, sf.Artefacts(NEIGHBOURS, NEIGHBOURS, *np.ones((2, CHANNELS)), 3, 0)
        ),
        sf.CausalFilter(rate=30000).apply(raw),
        sf.subtract_local_reference(x, sf.rings_about(POSITIONS, 30, 55)),
        sf.ChannelMatrix(sf.whitening_matrix(covariance.matrix(), POSITIONS)).apply(y),
        sf.DriftCorrector(POSITIONS, sf.Drift([0], [0], [[13]]), rate=3e4).apply(y, first_sample=9),
        sf.cut_waveforms(y, peaks, NEIGHBOURS),
        sf.extract_features(y, peaks, NEIGHBOURS, put(BASIS)),
        sf.locate_spikes(y, peaks, POSITIONS),
    ]


def assert_all_same(library: Library, raw: Any, actual: list[Any], expected: list[Any]) -> None:
    for ours, numpys in zip(actual, expected, strict=True):
        assert type(ours) is type(raw) and ours.device == raw.device
        assert_same(library.get(ours), numpys)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("where", ["torch cpu", "jax cpu", "torch cuda", "cupy cuda", "jax cuda"])
def test_results_equal_those_of_numpy(where: str, order: str) -> None:
    library = load(*where.split())
    raw = np.asarray(stored(), order=order)
    theirs = library.put(raw) if order == "C" else library.put(raw.T).T
    assert_all_same(library, theirs, everything(theirs, library.put), everything(raw, np.asarray))


def delay(library: Library) -> Any:
    """Queues tens of milliseconds of work on a GPU, and returns an int16 zero that awaits it."""
    square = library.put(np.zeros((4096, 4096), "float32"))
    for _ in range(30):
        square = square @ square
    zero = square[0, 0]
    return zero.short() if hasattr(zero, "short") else zero.astype("int16")


def side_stream(library: Library) -> tuple[Any, Callable[[], bool]]:
    """A context that makes a new stream current, and whether that stream is idle."""
    cuda = library.module.cuda
    if library.module.__name__ == "torch":
        stream = cuda.Stream()
        return cuda.stream(stream), stream.query
    stream = cuda.Stream(non_blocking=True)
    return stream, lambda: stream.done


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_side_stream_with_work_still_queued(name: str) -> None:
    library = load(name, "cuda")
    stream, is_idle = side_stream(library)
    with stream:
        for seed in range(3):  # The first calls allocate, which waits.
            given = library.put(stored(seed=seed))
            raw = given + delay(library)
            y = sf.subtract_reference(sf.filter_zero_phase(raw, rate=30000)) * 2
            was_queued = not is_idle()
            expected = sf.subtract_reference(sf.filter_zero_phase(stored(seed=seed), rate=30000))
            assert_same(library.get(y), expected * 2)
        assert was_queued
        raw = library.put(stored()) + delay(library)
        assert_all_same(
            library, raw, everything(raw, library.put), everything(stored(), np.asarray)
        )


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_state_follows_its_caller_to_another_stream(name: str) -> None:
    library = load(name, "cuda")
    ours, numpys = sf.CausalFilter(rate=30000), sf.CausalFilter(rate=30000)
    streams = [side_stream(library)[0] for _ in range(2)]
    for seed in range(3):
        with streams[0]:
            ours.apply(library.put(stored(seed=seed)) + delay(library))
        with streams[1]:
            y = library.get(ours.apply(library.put(stored())))
        numpys.apply(stored(seed=seed))
        assert_same(y, numpys.apply(stored()))


def test_jax_with_work_still_queued() -> None:
    library = load("jax", "cuda")
    for seed in range(3):
        y = sf.filter_zero_phase(library.put(stored(seed=seed)) + delay(library), rate=30000)
        assert_same(library.get(y * 2), sf.filter_zero_phase(stored(seed=seed), rate=30000) * 2)


@pytest.mark.parametrize("where", ["torch cpu", "torch cuda", "cupy cuda", "jax cuda"])
def test_arrays_outlive_their_context(where: str) -> None:
    library = load(*where.split())
    raw = library.put(stored())
    results: list[Any] = []
    # A thread's contexts end with it.
    thread = threading.Thread(target=lambda: results.extend(everything(raw, library.put)))
    thread.start()
    thread.join()
    gc.collect()
    everything(library.put(stored(seed=1)), library.put)
    assert_all_same(library, raw, results, everything(stored(), np.asarray))


def test_threads_work_side_by_side() -> None:
    def run(seed: int) -> list[Any]:
        return everything(stored(seed=seed), np.asarray)

    with ThreadPoolExecutor(4) as pool:
        for seed, results in enumerate(pool.map(run, range(4))):
            for actual, expected in zip(results, run(seed), strict=True):
                assert_same(actual, expected)


@pytest.mark.parametrize("name", ["torch", "cupy", "jax"])
def test_nothing_is_copied_to_the_host_in_silence(name: str) -> None:
    library = load(name, "cuda")
    x = stored().astype("float32")
    with pytest.raises(TypeError, match="heights is a .* on GPU 0, but must be a NumPy array"):
        sf.find_peaks(x, library.put(x[0]))
    with pytest.raises(TypeError, match="out is a NumPy array on the CPU"):
        sf.subtract_reference(library.put(x), out=x)
    with pytest.raises(TypeError, match="groups is on a GPU"):
        sf.subtract_reference(library.put(x), groups=library.put(np.zeros(CHANNELS, "int32")))
    with pytest.raises(TypeError, match="heights is int16, but must be float32"):
        sf.find_peaks(library.put(x), library.put(stored()[0]))


def test_what_pytorch_alone_can_get_wrong() -> None:
    torch = pytest.importorskip("torch")
    x = torch.ones(9, 4)
    for words, wrong in [
        ("gradient", x.clone().requires_grad_()),
        ("bfloat16", x.bfloat16()),
        ("on meta", x.to("meta")),
        ("dense", x.to_sparse()),
    ]:
        with pytest.raises(TypeError, match=words):
            sf.subtract_reference(wrong)
    assert sf.convert(x, torch.int16).dtype == torch.int16


def test_what_jax_alone_can_get_wrong() -> None:
    jax = pytest.importorskip("jax")
    x = jax.numpy.ones((9, 4))
    with pytest.raises(TypeError, match="read-only"):
        sf.subtract_reference(x, out=x)
    with pytest.raises(TypeError, match="jax.jit"):
        jax.jit(sf.subtract_reference)(x)
