"""The commands beside `detect` give what the program gives."""

import json
from pathlib import Path

import numpy as np
import pytest
import spikefront as sf

from support import assert_same, files_in, run_program, write_spikeglx


def test_templates(faulty: Path) -> None:
    sorting = faulty / "truth"
    run_program("templates", faulty, "--sorting", sorting, "--clean", "-o", "theirs")
    result = sf.templates(faulty, sorting=sorting, clean=True, output="ours")
    assert files_in("ours") == files_in("theirs")
    assert_same(result.templates, np.load("theirs/templates.npy"))
    assert result.peaks is None
    with pytest.raises(TypeError, match="sorting"):
        sf.templates(faulty)


def test_events() -> None:
    x = np.zeros((1000, 2), np.int16)
    x[100:150, 1] = x[700:705, 1] = 9
    np.save("x.npy", x)
    run_program("events", "x.npy", "--rate", 1000, "--channels", 1, "--level", 5, "-o", "theirs")
    result = sf.events("x.npy", rate=1000, channels=[1], level=5)
    assert len(result.events) == 2 and "2 events" in repr(result)
    assert_same(result.events, np.load("theirs/events.npy"))
    assert len(sf.events("x.npy", rate=1000, channels=[1], level=5, min_ms=10).events) == 1
    with pytest.raises(ValueError, match="`level`"):
        sf.events("x.npy", rate=1000, channels=[1])


def test_merge_takes_results_and_folders(faulty: Path) -> None:
    first = sf.detect(faulty, part=(0, 2))
    sf.detect(faulty, part=(1, 2), output="second")
    merged, whole = sf.merge(["second", first]), sf.detect(faulty)
    assert_same(merged.peaks, whole.peaks)
    assert_same(merged.peak_locations, whole.peak_locations)
    with pytest.raises(OSError, match="threshold"):
        sf.merge([first, sf.detect(faulty, part=(1, 2), threshold=6)])
    with pytest.raises(TypeError, match="list"):
        sf.merge("second")


def test_info(faulty: Path) -> None:
    theirs = json.loads(run_program("info", faulty, "--json", "--bad", 3))
    assert sf.info(faulty, bad=[3]) == theirs
    assert not theirs["channels"][3]["good"]


def test_what_catgt_has_done_is_shown_and_not_done_again(faulty: Path) -> None:
    folder = write_spikeglx(faulty, Path("run_g0"))
    with next(folder.glob("*.meta")).open("a") as meta:
        meta.write("catGTCmdline0=<CatGT -ap -gblcar>\n")
    assert sf.info(folder)["steps"] == ["delay", "reference"]
    settings = sf.detect(folder, clean=True).run["settings"]
    assert settings["reference"] == "none" and not settings["phase_shift"]
    assert settings["band_hz"] == [300, 6000] and settings["blank"]
