"""Spike sorting and its parts, on CUDA and CPU.

The commands, such as `detect` and `preprocess`, take whole recordings. The operations take traces
of the shape (samples, channels), in either layout, from NumPy, PyTorch, CuPy or JAX. They run where
the traces are, on the current stream, and return arrays of the same library.
"""

from . import _core
from ._cleaning import (
    Artefacts,
    Hum,
    blank,
    find_artefacts,
    find_blanked,
    fit_artefacts,
    fit_hum,
    remove_hum,
)
from ._correction import DriftCorrector
from ._listener import RecordingWarning
from ._result import Result
from ._runs import detect, events, info, match, merge, open_recording, preprocess, sort, templates
from ._spikes import (
    Peaks,
    cut_waveforms,
    deduplicate,
    extract_features,
    find_crossings,
    find_extrema,
    find_peaks,
    locate_spikes,
    measure_noise,
)
from ._streams import (
    CausalFilter,
    Covariance,
    Detection,
    Detector,
    Templates,
    TemplateState,
)
from ._tables import (
    Drift,
    delay_taps,
    estimate_drift,
    estimate_motion,
    interpolation_matrix,
    neighbours_within,
    rings_about,
    smoothing_matrix,
    whitening_matrix,
)
from ._traces import (
    ChannelMatrix,
    convert,
    filter_fir,
    filter_zero_phase,
    subtract_local_reference,
    subtract_reference,
)
from ._units import Matcher, TemplateMatcher, Units, UnitSpikes, learn_units

__version__: str = _core.version

__all__ = [
    "Artefacts",
    "CausalFilter",
    "ChannelMatrix",
    "Covariance",
    "Detection",
    "Detector",
    "Drift",
    "DriftCorrector",
    "Hum",
    "Matcher",
    "Peaks",
    "RecordingWarning",
    "Result",
    "TemplateMatcher",
    "TemplateState",
    "Templates",
    "UnitSpikes",
    "Units",
    "blank",
    "convert",
    "cut_waveforms",
    "deduplicate",
    "delay_taps",
    "detect",
    "estimate_drift",
    "estimate_motion",
    "events",
    "extract_features",
    "filter_fir",
    "filter_zero_phase",
    "find_artefacts",
    "find_blanked",
    "find_crossings",
    "find_extrema",
    "find_peaks",
    "fit_artefacts",
    "fit_hum",
    "info",
    "interpolation_matrix",
    "learn_units",
    "locate_spikes",
    "match",
    "measure_noise",
    "merge",
    "neighbours_within",
    "open_recording",
    "preprocess",
    "remove_hum",
    "rings_about",
    "smoothing_matrix",
    "sort",
    "subtract_local_reference",
    "subtract_reference",
    "templates",
    "whitening_matrix",
]
