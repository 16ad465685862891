import json

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import battleship
from battleship import Ship, generate_maps
from battleship.arena.referee import play_games
from battleship.cli import main

CORNER = "def corner():\n    return [(0, 0, 3), (0, 1, 2)]\n"


def test_an_agent_learns_its_placers_habit_and_a_resume_needs_the_code(tiny, tmp_path, capsys):
    (tmp_path / "hide.py").write_text(CORNER)
    placer, out = f"{tmp_path / 'hide.py'}:corner", tmp_path / "run"
    words = "steps=2048", "network=mlp", "reward=hits", "agent.minibatch=32"
    assert main(["train", *tiny, *words, f"placer={placer}", f"out={out}"]) == 0
    printed = capsys.readouterr().out
    assert "Best: 5.00 turns" in printed
    assert f"placer={placer}" in printed
    assert main(["train", f"resume={out}", "steps=2304"]) == 2
    assert "code=[" in capsys.readouterr().err
    assert main(["train", f"resume={out}", "steps=2304", f"placer={placer}"]) == 0
    assert main(["evaluate", f"ckpt={out}", *tiny[:3], "players=[]", "games=2"]) == 0  # no code=


def test_a_function_is_a_placer_in_python(tiny, tmp_path):
    ships = (Ship(0, 0, 3), Ship(0, 1, 2))
    run = battleship.train(overrides=tiny, placer=lambda: ships, frozen_map=True, out=tmp_path)
    assert battleship.load_maps(tmp_path / "frozen_map.json", run.config.env)[0].ships == ships


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("placer=egdes", "Did you mean edges"),
        ("placer=edges experiment=self-play", "both choose the maps"),
        ("placer=edges reward.luck_free=true", "don't hold with placer"),
    ],
)
def test_mistakes_leave_no_folder(tiny, tmp_path, capsys, words, message):
    assert main(["train", *tiny, *words.split(), f"out={tmp_path / 'run'}"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_in_self_play_the_placer_finds_the_agents_blind_spots(tiny, tmp_path):
    """The agent all but stands still, so that the placer's gain is plain to see."""
    start = battleship.train(
        overrides=[*tiny, "steps=4096", "experiment=occupancy"], out=tmp_path / "start"
    )
    words = [
        *tiny,
        f"init={tmp_path / 'start'}",
        "experiment=self-play",
        "steps=40000",
        "reward=hits",
    ]
    words += ["agent.learning_rate=1e-9", "agent.envs=128", "agent.epochs=0.01"]
    words += ["self_play.rate=1", "self_play.bias=1", "self_play.games=100"]
    tmp_path /= "run"
    run = battleship.train(overrides=words, out=tmp_path)
    rules, placer = start.config.env, tmp_path / "placer.json"
    blind, learned = (
        sum(game.turns for game in play_games(run.player(), generate_maps(300, 0, rules, placer=p)))
        for p in (None, placer)
    )
    assert learned > blind + 300
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"train/turns", "placer/turns", "placer/entropy", "placer/rim_share"} <= set(tags)
    assert json.loads(placer.read_text())["origin"] == "trained in self-play"
