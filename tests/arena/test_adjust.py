import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from battleship import Result, Rules, generate_maps, luck
from battleship.arena import folder
from battleship.arena.anomalies import find_anomalies, map_anomaly
from battleship.arena.evaluation import evaluate
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Game, Settings
from battleship.arena.results import load_results
from battleship.arena.schedule import Record
from battleship.commands.evaluate import Scores
from battleship.game.dealing import deal_grids, to_grids
from battleship.players.lineup import line_up
from battleship.support.seeds import random_state

pytestmark = pytest.mark.usefixtures("no_plots")


def scored(players, boards, capsys):
    makers = line_up(players, boards[0].rules)
    settings = Settings(workers=1, adjust=True)
    evaluation = evaluate(makers, [MapSet.of("m", boards)], settings, next(iter(makers.items())))
    Scores(evaluation).show()
    folder.save(evaluation, Path())
    assert load_results(".") == evaluation.results
    return json.loads(Path("results.json").read_text())["players"], capsys.readouterr().out


class Cheat:
    def __init__(self, boards):
        self.boards = iter(boards)

    def next_move(self, result):
        if result == Result.NONE:
            self.cells = [cell for ship in next(self.boards).ships for cell in ship.cells]
        return self.cells.pop()


def test_the_table_and_the_files_hold_adjusted_scores(capsys):
    maps = generate_maps(25)
    players, text = scored(["density", "parity", "random", Cheat(maps)], maps, capsys)
    rows = list(csv.DictReader(Path("games.csv").read_text().splitlines()))
    adjusted = np.array([float(row["adjusted"]) for row in rows]).reshape(4, -1)
    for player, own in zip(players, adjusted, strict=True):
        interval = stats.ttest_1samp(own, 0).confidence_interval()
        assert player["adjusted"]["ci95"] == pytest.approx(list(interval), abs=1e-3)
        assert f"{player['adjusted']['mean']:.2f} ±" in text
    gap = players[1]["adjusted_difference"]["mean"]
    assert gap == pytest.approx((adjusted[1] - adjusted[0]).mean(), abs=1e-3)
    assert f"{gap:+.2f} ±" in text
    assert players[1]["difference"]["mean"] == pytest.approx(
        players[1]["mean"] - players[0]["mean"]
    )
    assert [player["too_lucky"] for player in players] == [False, False, False, True]
    assert "is too lucky" in text
    assert "doesn't help for random" in text
    assert "doesn't help for density" not in text
    assert "plainly" not in text


def test_odd_maps_are_blamed_on_the_maps(capsys):
    maps = generate_maps(3000)
    central = to_grids(maps).reshape(-1, 10, 10)[:, 2:8, 2:8].clip(max=0).sum(axis=(1, 2))
    maps = [maps[index] for index in central.argsort()[-40:]]
    players, text = scored(["density", Cheat(maps)], maps, capsys)
    assert [player["too_lucky"] for player in players] == [False, True]
    assert "don't come from sequential placement" in text
    assert "adjusted" not in text.splitlines()[1]
    assert f"{players[1]['difference']['mean']:+.2f} ±" in text


def test_crowded_rules_get_plain_scores_and_the_reason(capsys):
    (player,), text = scored(["random"], generate_maps(2, rules="sea-battle"), capsys)
    assert (player["adjusted"], player["too_lucky"]) == (None, False)
    assert "too crowded" in text


@pytest.mark.parametrize("broken", [lambda *_: np.array([np.nan, 40]), lambda *_: 1 / 0])
def test_a_failed_adjustment_leaves_the_plain_scores(broken, monkeypatch, capsys):
    monkeypatch.setattr(luck, "adjusted_turns", broken)
    (player,), text = scored(["scan"], generate_maps(2), capsys)
    assert (player["adjusted"], player["games"]) == (None, 2)
    assert "only plain ones. Taking the luck out failed" in text


def test_fair_maps_raise_no_alarm_and_spaced_ships_do():
    rules = Rules(6, 6, (4, 3, 2))
    for count in (1, 2, 5, 30, 1000, 30_000):
        assert map_anomaly(deal_grids(count, rules, random_state(count)), rules) is None
    apart = deal_grids(300, Rules(6, 6, (4, 3, 2), touching=False), random_state())
    assert map_anomaly(apart, rules)


def test_luck_on_one_repeated_map_counts_once():
    record = Record("a", [Game(19, True)] * 50, adjusted=[45.0] * 50)
    assert find_anomalies([record], to_grids(generate_maps(50)), Rules()) == (None, {"a"})
    assert find_anomalies([record], to_grids(generate_maps(1) * 50), Rules())[1] == set()
