"""The tests run against the installed package: see `./cmake/quickstart test`."""

from pathlib import Path

import pytest

from support import run_program


@pytest.fixture(autouse=True)
def own_folders(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPIKEFRONT_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def faulty(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """32 channels with delays, bad channels, saturation, a gap and drift."""
    folder = tmp_path_factory.mktemp("faulty")
    run_program("simulate", "--columns", 32, "--seconds", 6, "--faults", "-o", folder)
    return folder
