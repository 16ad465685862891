"""Stock Stable-Baselines3, torch.export and the contest's TypeScript runner."""

import io
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO

from battleship import BattleshipError, Result, Rules, generate_maps, make_player
from battleship.agents import FeaturesExtractor, export_policy
from battleship.agents.models import load_model
from battleship.arena.referee import play_games
from battleship.cli import main
from battleship.envs import BattleshipEnv, observe

RULES = Rules(5, 4, (3, 2))
HISTORY = [(4, 4, Result.HIT), (4, 5, Result.MISS), (0, 1, Result.MISS)]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


@pytest.mark.parametrize(
    ("method", "obs", "extractor"),
    [(MaskablePPO, "deduced", "span"), (PPO, "raw", "cnn"), (DQN, "grid", None)],
)
def test_a_stock_model_plays_as_its_own_predict_does(method, obs, extractor):
    board = generate_maps(1, 0, RULES)[0]
    env = BattleshipEnv(RULES, obs, maps=[board])
    ours = {"features_extractor_class": FeaturesExtractor}
    ours |= {"features_extractor_kwargs": {"network": extractor, "channels": 4}}
    sizes = {"buffer_size": 99} if method is DQN else {"n_steps": 64, "n_epochs": 1}
    model = method("MlpPolicy", env, policy_kwargs=ours if extractor else {}, seed=0, **sizes)
    model.learn(64)
    model.save("model.zip")

    (game,) = play_games(f"sb3:model.zip@{obs}", [board])
    assert game.turns == len(set(game.cells))
    seen, compared = env.reset()[0], 0
    for cell in game.cells:
        masks = {"action_masks": env.action_masks()} if method is MaskablePPO else {}
        wanted = model.predict(seen, deterministic=True, **masks)[0]
        assert cell == wanted or not env.action_masks()[wanted]
        compared += cell == wanted
        seen = env.step(cell)[0]
    assert compared


@pytest.mark.parametrize("rules", ["popgym-easy", RULES])
def test_a_recurrent_model_plays_each_game_from_a_new_state(rules):
    maps = generate_maps(3, 0, rules)
    sizes = {"lstm_hidden_size": 16, "n_lstm_layers": 2, "net_arch": []}
    model = RecurrentPPO("MlpLstmPolicy", BattleshipEnv(rules, "last"), policy_kwargs=sizes, seed=0)
    for weight in model.policy.parameters():
        torch.nn.init.normal_(weight)
    model.save("model.zip")
    for board, game in zip(maps, play_games("sb3:model.zip@last", maps, max_turns=20), strict=True):
        env = BattleshipEnv(rules, "last", maps=[board])
        seen, state = env.reset()[0], None
        assert game.cells
        for cell in game.cells:
            wanted, state = model.predict(seen, state, deterministic=True)
            masked = rules == RULES and not env.action_masks()[wanted]
            assert (cell != wanted) == masked
            seen = env.step(cell)[0]


def test_a_model_that_saw_stacked_frames_does_not_fit():
    stacked = gymnasium.wrappers.FrameStackObservation(BattleshipEnv(RULES, "grid"), 4)
    PPO("MlpPolicy", gymnasium.wrappers.FlattenObservation(stacked)).save("stacked.zip")
    with pytest.raises(BattleshipError, match=r"\(80,\), and its obs gives \(1, 4, 5\)"):
        make_player("sb3:stacked.zip@grid", 0, RULES)


def test_a_zip_is_unpickled_only_when_asked_and_must_fit(capsys):
    PPO("MlpPolicy", gymnasium.make("CartPole-v1")).save("pole.zip")
    Path("text.zip").write_text("no")
    for words, message in (
        ("ckpt=pole.zip", "players=sb3:"),
        ("players=sb3:pole.zip@raw", "needs Discrete(100)"),
        ("players=sb3:text.zip@raw", "Cannot load"),
        ("players=sb3:none.zip@raw", "no model file"),
    ):
        assert main(["evaluate", words, "games=1"]) == 2
        assert message in capsys.readouterr().err


def test_a_loaded_models_distribution_and_its_export_are_the_players_heatmap():
    heatmap = make_player("pretrained/ppo").heatmap(HISTORY).T.ravel()
    planes = torch.from_numpy(np.stack([observe(HISTORY, "contest", "deduced")] * 5))
    policy = load_model("pretrained/ppo").policy
    chances = policy.get_distribution(planes).distribution.probs
    assert chances[0].tolist() == pytest.approx(heatmap, abs=1e-5)

    torch.export.save(export_policy("pretrained/ppo"), file := io.BytesIO())
    file.seek(0)
    program = torch.export.load(file).module()
    for games in (1, 5):
        torch.testing.assert_close(program(planes[:games]).softmax(1), chances[:games])
    whole = torch.export.export(policy, (planes, True)).module()
    assert whole(planes, True)[0].tolist() == [heatmap.argmax()] * 5
    # Tracing must leave no stand-in tensor in a cache.
    assert make_player("pretrained/ppo").heatmap(HISTORY).T.ravel() == pytest.approx(heatmap)


SCAN = """class Scan {
  nextMove(result) {
    console.log("told", result);
    this.cell = result === 0 ? 0 : this.cell + 1;
    if (result === 3 && FAULTY) throw new Error("sunk");
    return { x: this.cell % 10, y: Math.floor(this.cell / 10) };
  }
}
"""


@needs_node
@pytest.mark.parametrize(
    ("file", "text"),
    [("a.js", f"{SCAN}exports.Scan = Scan;"), ("a b.mjs", f"export {SCAN}")],
)
def test_a_contest_class_plays_unchanged(file, text):
    maps = generate_maps(3)
    Path(file).write_text(text.replace("FAULTY", "false"))
    assert play_games(f"{file}:Scan", maps) == play_games("scan", maps)
    Path(file).write_text(text.replace("FAULTY", "true"))
    assert "Error: sunk" in play_games(file, maps)[0].fault
    with pytest.raises(BattleshipError, match=r"no class Scna.*: Scan"):
        make_player(f"{file}:Scna")


@needs_node
def test_the_contest_example_hunts():
    games = play_games("contest_bot.js:Diagonals", generate_maps(20))
    assert sum(game.turns for game in games) < 20 * 70


def test_hits_name_their_ship_only_to_a_strategy_that_asks():
    Path("bots.py").write_text(
        "class Old:\n"
        "    turn = -1\n"
        "    def next_move(self, result):\n"
        "        self.turn += 1\n"
        "        return self.turn % 5, self.turn // 5\n"
        "class New(Old):\n"
        "    def next_move(self, result, sunk=None, ship=None):\n"
        "        print(result.name, sunk, ship, file=open('told', 'a'))\n"
        "        return super().next_move(result)\n"
    )
    maps = generate_maps(1, 0, Rules(5, 4, (3, 2), sinks="hits"))
    (game,) = play_games("bots.py:New", maps)
    assert [game] == play_games("bots:Old", maps) == play_games("scan", maps)
    board, wanted = maps[0].fresh(), ["NONE None None"]
    for cell in game.cells[:-1]:
        result, ship = board.fire(cell % 5, cell // 5), board.ship_at(cell % 5, cell // 5)
        wanted.append(f"{result.name} {ship if result == Result.SINK else None} {ship}")
    assert Path("told").read_text().splitlines() == wanted
