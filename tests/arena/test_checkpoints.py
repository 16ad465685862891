"""Networks in the arena."""

import shutil
from pathlib import Path

import pytest

from battleship import BattleshipError, Rules, generate_maps
from battleship.arena import schedule
from battleship.arena.referee import play_games
from battleship.arena.results import load_replays
from battleship.cli import main
from battleship.players.lineup import line_up
from battleship.players.names import find_player

SMALL = Rules(5, 5, (3, 2))
TRAINED = Path(__file__).parents[1] / "fixtures/release-b2c9d4d/mlp.safetensors"


@pytest.fixture(autouse=True)
def _runs(tmp_path):
    for folder in ("a/run", "b/run", "density"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(TRAINED, tmp_path / folder / "best.safetensors")


def test_checkpoints_get_names_of_their_own():
    typed = ["a/run/best.safetensors", "b/run/best.safetensors", "density", "a/run", "a/run"]
    names = ["a/run/best", "b/run/best", "./density", "a/run", "a/run #2", "density"]
    assert list(line_up(["density"], SMALL, typed)) == names


def test_a_stock_model_may_name_its_observation():
    for file in ("m.zip", "mine.py"):
        Path(file).touch()
    here = Path.cwd()
    assert find_player("sb3:m.zip@raw").words == (f"{here}/m.zip", "raw")
    assert find_player("sb3:m.zip@mine.py:Obs").words == (f"{here}/m.zip", f"{here}/mine.py:Obs")
    with pytest.raises(BattleshipError, match="@OBS"):
        find_player("sb3:m.zip")


def test_a_checkpoint_that_changes_midway_does_not_change_the_player():
    (recipe,) = line_up([], SMALL, ["a/run"]).values()
    maps = generate_maps(5, 0, SMALL)
    before = play_games(recipe, maps)
    Path("a/run/best.safetensors").write_bytes(b"")
    assert play_games(recipe, maps) == before


@pytest.mark.slow
@pytest.mark.usefixtures("no_plots")
def test_symmetry_changes_a_networks_games_and_the_workers_do_not(monkeypatch):
    monkeypatch.setattr(schedule, "FEW_NETWORK_GAMES", 0)  # or no worker would play it

    def boards(out, *overrides):
        common = ["ckpt=a/run", "players=[]", "reference=null", "games=110"]
        common += SMALL.overrides(Rules())
        assert main(["evaluate", *common, *overrides, f"out={out}"]) == 0
        return [replay.board() for replay in load_replays(out)]

    plain = boards("plain", "workers=1", "symmetry=false")
    assert all(board.won for board in plain)
    assert boards("parallel", "workers=2", "symmetry=false") == plain
    assert boards("symmetric", "workers=1", "symmetry=true") != plain


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere", "no checkpoint at"), ("cut.safetensors", "cut short"), ("a/run", "other rules")],
)
def test_a_bad_checkpoint_is_refused_before_anything_is_written(name, message, capsys):
    Path("cut.safetensors").write_bytes(TRAINED.read_bytes()[:-10])
    assert main(["evaluate", f"ckpt={name}", "games=1", "out=out"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
