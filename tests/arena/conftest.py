import pytest

from battleship.arena import plots


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_plots(monkeypatch):
    for name in ("distributions", "series_curve"):
        monkeypatch.setattr(plots, name, lambda *_: None)
