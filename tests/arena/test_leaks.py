"""What an entrant of a duel can find out about its opponents' fleets."""

import os
from pathlib import Path
from unittest.mock import Mock

import pytest

import battleship
from battleship import BattleshipError, Rules, Ship, generate_maps, save_maps
from battleship.arena import folder
from battleship.arena.results import load_results
from battleship.commands import duel
from battleship.players import process

pytestmark = pytest.mark.filterwarnings("ignore::battleship.support.errors.BattleshipWarning")
needs_sandbox = pytest.mark.skipif(not process.can_hide_files(), reason="needs bubblewrap")
LINE = {"env": Rules(4, 1, (1,)), "workers": 1, "games": 3, "timeout": 60}

# From its start on, it copies all that it can read of these files. Then it scans.
SPY = """
spy() { cat cup/.j* cup/*.json maps.json /proc/%d/cmdline /proc/*/cwd/cup/.j* >> seen 2>&-; }
umount cup 2>&-; spy
while read word _; do
  spy
  if [ $word = new ]; then x=0; else x=$((x + 1)); fi
  echo $x 0
done
"""
HIDE = """while read line; do echo '[".", ".", ".", "A"]'; done"""
CONTEST = {"players": ["cmd:sh spy.sh", "scan", "random"], "out": "cup", **LINE}
PLACERS = ["sequential", "cmd:sh hide.sh", "sequential"]


@pytest.fixture(autouse=True)
def _entrants(tmp_path):
    (tmp_path / "spy.sh").write_text(SPY % os.getpid())
    (tmp_path / "hide.sh").write_text(HIDE)


def interrupted(monkeypatch, **keys):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(folder, "_draw", Mock(side_effect=KeyboardInterrupt))
        battleship.duel(**keys)


@needs_sandbox
def test_the_sandbox_hides_the_results_the_maps_and_the_referee(monkeypatch):
    save_maps("maps.json", generate_maps(3, 0, LINE["env"]))
    battleship.duel(**CONTEST, maps="maps.json")
    interrupted(monkeypatch, **CONTEST, maps="maps.json", overwrite=True)
    result = battleship.duel(**CONTEST, maps="maps.json", overwrite=True, resume=True)
    assert [player.unfinished for player in result.results.players] == [0, 0, 0]
    assert Path("seen").read_text() == ""


@pytest.mark.parametrize("sandbox", [pytest.param(True, marks=needs_sandbox), False])
def test_no_fleet_or_seed_can_be_read_and_an_interrupted_duel_goes_on(sandbox, monkeypatch):
    for module in (process, duel):
        monkeypatch.setattr(module, "can_hide_files", lambda: sandbox)
    keys = CONTEST | {"placer": PLACERS, "players": ["scan", "scan", "cmd:sh spy.sh"]}
    interrupted(monkeypatch, **keys)
    secrets = Path("cup/.journal-secrets").read_text().split("\n")[1:]
    with pytest.raises(BattleshipError, match="resume=true"):
        battleship.duel(**keys)
    with pytest.warns(match="3 fleets of scan #2 are kept"):
        result = battleship.duel(**keys, resume=True)
    assert secrets[0].endswith(f"[0,{result.results.seed}]")
    assert sum("[3,0,1,true]" in line for line in secrets) == 3
    assert sum("[0,1,2,3]" in line for line in secrets) >= 6  # both opponents' shots at them
    seen = Path("seen").read_text()
    assert not any(line in seen for line in secrets)
    assert bool(seen) != sandbox
    assert not list(Path("cup").glob(".journal*"))


@needs_sandbox
def test_results_beside_the_entrants_leave_them_their_files():
    Path("spy.sh").write_text((SPY % os.getpid()).replace("cup/", ""))
    result = battleship.duel(**CONTEST | {"out": "."}, placer=PLACERS)
    assert result.results.players[0].unfinished == 0
    assert "[3,0,1,true]" not in Path("seen").read_text()


class Reader:
    """It plays in the referee's process, where nothing can be hidden."""

    seen = ""

    def place(self):
        return [Ship(3, 0, 1)]

    def next_move(self, result):
        Reader.seen += "".join(file.read_text() for file in Path("cup").iterdir())
        self.x = self.x + 1 if result else 0
        return self.x, 0


def test_fleets_stay_off_the_disk_while_a_class_from_python_plays():
    battleship.duel([Reader, Reader, Reader], out="cup", **LINE)
    assert Reader.seen == ""


def test_only_a_users_entrant_brings_a_fresh_seed():
    seeds = [battleship.duel([Reader, "scan"], out=out, **LINE).results.seed for out in "ab"]
    assert seeds[0] != seeds[1] == load_results("b").seed > 10**9
    assert battleship.duel([Reader, "scan"], seed=0, **LINE).results.seed == 0
    assert battleship.duel(["random", "scan"], **LINE).results.seed == 0
