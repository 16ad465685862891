"""`battleship.Policy`: any model as a player, against its scores read by hand."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import battleship
from battleship import BattleshipError, Policy, Result, Rules, generate_maps, make_player
from battleship.agents.models import load_model
from battleship.arena.referee import play_games
from battleship.arena.results import load_results
from battleship.envs import BattleshipEnv
from battleship.envs.sb3 import BattleshipVecEnv

WIDE = Rules(6, 3, (3, 2))
MAPS = generate_maps(5, 0, WIDE)
QUIET = {"env": WIDE, "workers": 1, "progress": False}


def by_hand(scores_of, obs="raw"):
    """Each game's cells, where `scores_of` is given one observation at a time."""
    games = []
    for board in MAPS:
        env, cells, won = BattleshipEnv(WIDE, obs, maps=[board]), [], False
        seen = env.reset()[0]
        while not won:
            cells.append(np.where(env.action_masks(), scores_of(seen), -np.inf).argmax())
            seen, _, won, _, _ = env.step(cells[-1])
        games.append(cells)
    return games


def played(player):
    return [list(game.cells) for game in play_games(player, MAPS)]


def test_a_module_plays_in_eval_mode_and_is_left_as_it_was():
    torch.manual_seed(0)
    layers = nn.Flatten(), nn.Linear(72, 18), nn.BatchNorm1d(18), nn.Dropout()
    module = nn.Sequential(*layers).double()
    module[1].eval()
    module[1].weight.data *= 1e-5  # its scores are no logits
    module[1].bias.data *= 1e-5
    before = {key: value.clone() for key, value in module.state_dict().items()}
    games = played(Policy(module, "raw"))
    assert [layer.training for layer in module] == [True, False, True, True]
    torch.testing.assert_close(module.state_dict(), before)
    module.eval().requires_grad_(False)
    assert games == by_hand(lambda seen: module(torch.tensor(seen).double()[None])[0].numpy())


def test_a_function_gets_batches_of_an_own_observation_and_their_masks():
    order, sizes = np.random.default_rng(0).permutation(18), set()

    def scores(seen, masks):
        sizes.add(len(seen))
        assert (masks == (seen == 0)).all()
        return np.where(masks, order, -np.inf)

    policy = Policy(scores, obs=lambda histories: histories.results)
    assert played(policy) == by_hand(lambda _: order)
    assert 5 in sizes
    heatmap = make_player(policy, rules=WIDE).heatmap([(5, 2, Result.MISS)])
    assert (heatmap.shape, heatmap[5, 2]) == ((6, 3), 0)
    assert heatmap.T.argmax() == order[:-1].argmax()


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (lambda seen, _: seen[:, 0], r"the shape \(1, 3, 6\), not \[game, cell\]"),
        (lambda seen, masks: np.where(masks.all(1)[:, None], masks, np.nan), "gave NaN"),
        (nn.Linear(7, 18), "Is obs= the one"),
    ],
)
def test_wrong_scores_are_an_error_and_no_lost_game(scores, message):
    with pytest.raises(BattleshipError, match=message):
        battleship.evaluate([Policy(scores, "raw")], games=3, **QUIET)


def test_under_popgyms_rules_no_model_gets_a_mask():
    policy = Policy(lambda _, masks: masks * 1.0, "last")
    (game,) = play_games(policy, generate_maps(1, 0, "popgym-easy"), max_turns=9)
    assert list(game.cells) == [0] * 9


@pytest.mark.parametrize("algorithm", [A2C, TRPO, ARS, QRDQN])
def test_an_sb3_model_fires_where_it_predicts_in_memory_and_from_its_zip(algorithm):
    sizes = {"buffer_size": 8} if algorithm is QRDQN else {}
    model = algorithm("MlpPolicy", BattleshipEnv(WIDE), seed=0, **sizes)
    for weight in model.policy.parameters():
        nn.init.normal_(weight)
    model.save("model.zip")
    games = played(Policy(model, "raw"))
    assert games == played("sb3:model.zip@raw")
    assert games[0][0] == model.predict(BattleshipEnv(WIDE).reset()[0], deterministic=True)[0]
    with pytest.raises(BattleshipError, match="obs="):
        Policy(model)
    with pytest.raises(BattleshipError, match="@OBS"):
        make_player("sb3:model.zip", rules=WIDE)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_vecnormalize_needs_its_statistics_and_then_gets_them(algorithm):
    env = VecNormalize(BattleshipVecEnv(2, WIDE, "raw"))
    sizes = {"buffer_size": 99} if algorithm is DQN else {"n_steps": 32, "n_epochs": 1}
    model = algorithm("MlpPolicy", env, seed=0, **sizes).learn(64)
    model.save("model.zip")
    env.save("stats.pkl")

    @torch.no_grad()
    def scores(seen):
        scaled = torch.tensor(env.normalize_obs(seen))[None]
        if algorithm is DQN:
            return model.q_net(scaled)[0].numpy()
        return model.policy.get_distribution(scaled).distribution.logits[0].numpy()

    assert played(Policy(model, "raw")) == played("sb3:model.zip@raw@stats.pkl") == by_hand(scores)
    with pytest.raises(BattleshipError, match=r"@raw@STATS\.pkl"):
        make_player("sb3:model.zip@raw", rules=WIDE)
    with pytest.raises(BattleshipError, match="normalize="):
        Policy(algorithm.load("model.zip"), "raw")


@pytest.mark.parametrize(
    ("name", "rules", "obs"),
    [("dqn", "contest", "deduced"), ("popgym-easy", "popgym-easy", "last")],
)
def test_our_own_models_play_as_their_checkpoints_do(name, rules, obs):
    name, history = f"pretrained/{name}", [(1, 1, Result.HIT), (1, 2, Result.MISS)]
    load_model(name).save("model.zip")
    ours, zipped = (make_player(n, rules=rules) for n in (name, f"sb3:model.zip@{obs}"))
    assert zipped.heatmap(history) == pytest.approx(ours.heatmap(history), abs=1e-4)


def test_it_goes_wherever_a_player_does():
    Path("mine.py").write_text(
        "import battleship, numpy as np\n"
        "in_order = battleship.Policy(lambda seen, masks: masks - np.arange(18), 'raw')\n"
    )
    policy = runpy.run_path("mine.py")["in_order"]
    wanted = [game.turns for game in play_games("scan", MAPS)]
    players = {"object": policy, "file": "mine.py:in_order"}
    scores = battleship.evaluate(players, maps=MAPS, reference=None, **QUIET)
    assert scores.turns["object"].tolist() == scores.turns["file"].tolist() == wanted
    battleship.duel({"mine": policy, "scan": "scan"}, games=2, out="cup", **QUIET)
    assert [player.unfinished for player in load_results("cup").players] == [0, 0]
    game = battleship.record(policy, games=1, env=WIDE, workers=1)
    assert game["actions"].tolist() == list(range(len(game["actions"])))
    groups = {"mine": [policy, policy], "scan": ["scan"]}
    table = battleship.report(groups, games=4, adjust=False, out="report", **QUIET).table
    assert table["mean"]["mine"] == table["mean"]["scan"]


@pytest.mark.parametrize("script", ["ppo.py", "stock_sb3.py"])
def test_an_example_trains_and_scores_beside_density(script, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script, "--steps=1024", "--games=2", "--out=run"])
    runpy.run_path(script, run_name="__main__")
    players = load_results("run").players
    assert [(p.name, p.games) for p in players] == [("mine", 2), ("density", 2)]
