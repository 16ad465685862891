"""`battleship.train` and `battleship.evaluate`."""

import inspect
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import battleship
from battleship import BattleshipError, Rules, generate_maps, make_player
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.arena.referee import play_games
from battleship.cli import main

RULES = {"width": 5, "height": 5, "fleet": (3, 2)}
TINY = {"env": RULES, "steps": 512, "validation": {"games": 10, "times": 2, "adjust": False}}


class Shuffler:
    def __init__(self, rules):
        self.todo = [(x, y) for x in range(rules.width) for y in range(rules.height)]
        random.shuffle(self.todo)

    def next_move(self, result):
        return self.todo.pop()


def test_importing_the_package_and_its_functions_leaves_torch_unloaded():
    code = "import sys, battleship, battleship.agents; battleship.train, battleship.evaluate; "
    code += "sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_function_trains_what_the_command_trains(tiny):
    settings = {"agent.envs": np.int64(32), "agent.gamma": 0.9}
    logged = {}
    run = battleship.train(
        agent="ppo", out=Path("a=1, b"), overrides=settings, on_metrics=logged.__setitem__, **TINY
    )
    assert max(logged) == 512
    assert any(tag.startswith("validation/") for tag in logged[512])
    assert main(["train", *tiny, "agent.gamma=0.9", "validation.times=2", "out=typed"]) == 0
    ours, typed = (load_checkpoint(name).weights for name in (run.best, "typed"))
    torch.testing.assert_close(ours, typed, rtol=0, atol=0)
    assert run.progress.steps.tolist() == [256, 512]
    assert "512 steps" in run._repr_html_()


def test_objects_train_resume_and_play():
    class Local(torch.nn.Conv2d):
        def __init__(self, planes, width):
            super().__init__(planes, width, 3, padding=1)

    parts = {"obs": lambda planes: planes[:, :5], "reward": lambda step: step.hit - 1.0}
    run = battleship.train(network={"name": Local, "width": 3}, out="a", **parts, **TINY)
    assert load_checkpoint(run).weights["body.weight"].shape == (3, 5, 3, 3)
    assert battleship.train(resume=run, steps=2048).steps == 2048
    with pytest.raises(BattleshipError, match="trained with"):
        make_player(run.best, rules=RULES)
    maps = generate_maps(30, 0, RULES)
    by_hand = play_games(make_player(run.best, rules=RULES, code=[Local, parts["obs"]]), maps)
    assert play_games(run.player(), maps) == by_hand
    scores = battleship.evaluate([run, "scan"], maps=maps, workers=2)  # under the run's rules
    assert scores.turns["a"].tolist() == [game.turns for game in by_hand]


def test_every_form_of_a_player_is_scored_and_the_table_is_results_json():
    Path("shuffler.py").write_text(f"import random\n{inspect.getsource(Shuffler)}")
    players = ["parity", Shuffler, Path("shuffler.py"), make_player("scan", rules="small")]
    state = random.getstate()
    scores = battleship.evaluate(players, env="small", games=25, workers=1, out="out")
    assert random.getstate() == state
    assert list(scores.table.index) == ["parity", "Shuffler", "shuffler.py", "Scan"]
    assert scores.turns["Shuffler"].tolist() == scores.turns["shuffler.py"].tolist()
    stored = json.loads(Path("out/results.json").read_text())["players"]
    assert ["name", *scores.table.columns] == list(stored[0])
    assert scores.table["mean"].tolist() == [player["mean"] for player in stored]
    assert f"{stored[0]['mean']:.2f}" in repr(scores)


def test_names_name_the_entrants_and_stay_text(capsys):
    scores = battleship.evaluate({"<b>one</b>": "scan", "two": "parity"}, games=5, reference="two")
    assert "<td>&lt;b&gt;one&lt;/b&gt;</td>" in scores._repr_html_()
    assert scores.results.reference == "two"
    assert main(["duel", "players=[scan,parity]", "names=[Ann & Bo,Cy]", "games=4"]) == 0
    assert "Ann & Bo" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: battleship.train(stpes=3), "Did you mean steps"),
        (lambda: battleship.train(env="smal"), "Did you mean small"),
        (lambda: battleship.train(network=torch.nn.ReLU()), "Pass the class"),
        (lambda: battleship.train(overrides={"agent.gamma": object()}), "takes numbers"),
        (lambda: battleship.evaluate([3]), "no next_move"),
        (lambda: battleship.evaluate([random.Random]), "no player"),
        (lambda: battleship.evaluate(games=True), "games: Input should be a number"),
        (lambda: battleship.evaluate("scan", names=["a", "b"]), "2 names, for 1"),
        (lambda: battleship.evaluate(["scan", "random"], names=["a", "a"]), "twice"),
        (lambda: generate_maps(1, rules={"widht": 3}), "Did you mean width"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(BattleshipError, match=message):
        call()
    assert not Path("runs").exists()


def test_a_draw_without_a_seed_is_fresh_and_can_be_repeated(capsys):
    for name in "ab":
        battleship.save_maps(f"files/{name}.json", generate_maps(1, ord(name)))
    draw = {"maps": "files", "draw": True, "reference": None}
    first, second = (battleship.evaluate("scan", **draw).results for _ in range(2))
    assert first.seed != second.seed
    assert f"(seed={first.seed})" in capsys.readouterr().out
    assert battleship.evaluate("scan", seed=first.seed, **draw).results.maps == first.maps


def test_the_referee_takes_a_name_a_class_or_a_function():
    maps = generate_maps(3, 0, "small")
    by_name = play_games("parity", maps)
    assert by_name == play_games(lambda r, s: make_player("parity", s, r), maps)
    assert all(game.finished for game in play_games(Shuffler, maps))
    assert maps[0].rules == Rules(6, 6, (4, 3, 2))
