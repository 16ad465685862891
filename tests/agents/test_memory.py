"""Networks with a memory: training over sequences, refusals, and playing."""

import signal
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import battleship
from battleship import BattleshipError, Result, Rules, generate_maps, make_player
from battleship.agents import PPO, export_policy
from battleship.agents.algorithms.base import with_settings
from battleship.agents.algorithms.sequences import unroll
from battleship.agents.models import load_model
from battleship.agents.player import NetworkPlayer
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.training.build import make_envs, make_network, plan_stages
from battleship.agents.training.run import Stopped, train
from battleship.arena.referee import play_games
from battleship.envs import BattleshipEnv, observe
from battleship.experiments.run_spec import spec_from_overrides
from battleship.game.dealing import WATER

EXAMPLE = f"{Path(__file__).parents[2] / 'examples/my_memory.py'}:MyMemory"
MEMORIES = ["gru", "lstm", "transformer", "sum", EXAMPLE]
SMALL = "obs=last", "network.width=32"
UNMASKED = "mask=false", "max_turns=20"
SHIPPED = "pretrained/popgym-easy"


def with_random_heads(network):
    torch.manual_seed(0)
    nn.init.normal_(network.action.weight)
    return network


@pytest.fixture
def train_with(tiny, tmp_path):
    def train_with(*words, **parts):
        words = [*tiny, "steps=256", *words]
        return battleship.train(overrides=words, out=tmp_path / "run", progress=False, **parts)

    return train_with


@pytest.mark.parametrize("name", MEMORIES, ids=lambda name: name[-11:])
def test_an_update_sees_what_single_steps_of_single_games_give(assemble, name):
    network = with_random_heads(assemble(f"network={name}", *SMALL).network)
    starts = np.random.default_rng(0).random((4, 30)) < 0.1
    starts[0], starts[1, 0] = False, True  # one game outlasts the transformer's context
    planes, before = torch.randn(4, 30, 28), torch.randn_like(network.start(4))
    expected = []
    for env in range(4):
        state = before[env : env + 1]
        for step in range(30):
            state = network.start(1) if starts[env, step] else state
            outputs, state = network.step(planes[env, step][None], state)
            expected.append(outputs.scores)
    scores = unroll(network, planes.flatten(0, 1), before, starts).scores
    torch.testing.assert_close(scores, torch.cat(expected), atol=1e-3, rtol=1e-3)


def test_before_the_weights_move_an_update_finds_the_chances_of_play(assemble):
    """So the states, the restarts and the order of the samples all agree with the rollout's."""
    words = "network=lstm", *SMALL, *UNMASKED, "agent.rollout=12", "agent.learning_rate=1e-30"
    run = assemble(*words, "agent.epochs=1.5")
    with_random_heads(run.network)
    run.model.learn(4 * 12 * 32)
    assert run.model.optimiser.take_notes()["train/approx_kl"] < 1e-6
    assert run.model.rollout_buffer.episode_starts[1:].any()


def test_with_no_mask_the_head_learns_that_a_fired_cell_hides_nothing(assemble):
    pulls = {}
    for mask in ("true", "false"):
        run = assemble("network=sum", *SMALL, f"mask={mask}", "agent.occupancy_weight=1")

        def spy(outputs, batch, mask=mask):
            fired = batch.labels["ships"] < 0
            outputs.occupancy.register_hook(lambda grad: pulls.update({mask: grad[fired]}))
            return {}

        run.model.extra_losses = spy
        run.model.learn(1)
    assert (pulls["true"] == 0).all()
    assert pulls["false"].min() > 0


@pytest.mark.parametrize("name", ["memory", "popgym-easy", "popgym-medium", "popgym-hard", "pobax"])
def test_an_experiment_takes_a_network_with_other_options(name):
    config = spec_from_overrides([f"experiment={name}", "network=mlp"]).config
    assert config.network == spec_from_overrides(["network=mlp"]).config.network


@pytest.mark.slow
def test_it_learns_not_to_repeat_from_the_reward_alone(train_with):
    board = "env.width=3 env.height=3 env.fleet=[2] max_turns=9 network.width=32 steps=24000"
    recipe = "agent.envs=128 agent.rollout=8 agent.minibatch=256 agent.learning_rate=0.01"
    words = "experiment=popgym-easy", *board.split(), *recipe.split(), "validation.games=200"
    assert train_with(*words).best_turns < 6  # random shots that never repeat need 6.7


@pytest.mark.parametrize(
    "words",
    [("network=lstm", *UNMASKED), ("network=transformer",)],
    ids=["unmasked", "masked"],
)
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(configure, tmp_path, words):
    def stop(_, progress, __):
        if progress.steps == 512:
            signal.raise_signal(signal.SIGINT)

    spec = configure(*words, *SMALL, "agent.rollout=8", out=tmp_path / "whole")
    broken = replace(spec.config, out=str(tmp_path / "broken"))
    train(spec.config, spec.parts)
    with pytest.raises(Stopped):
        train(broken, spec.parts, watch=stop)
    train(broken, spec.parts, resume=True)
    ends = [load_checkpoint(tmp_path / n / "last.safetensors").weights for n in ("whole", "broken")]
    torch.testing.assert_close(*ends, rtol=0, atol=0)


class Counter(nn.Module):
    """Its one feature is the number of steps that the game has had."""

    def __init__(self, inputs):
        super().__init__()

    def start(self, games):
        return torch.zeros(games, dtype=torch.int64)

    def forward(self, x, state):
        counts = state + torch.arange(len(x))[:, None]
        return counts[..., None].float(), counts[-1] + 1


def test_own_parts_work_with_a_memory_and_get_each_games_steps_in_order(train_with):
    counted = []

    class Spy(PPO):
        def extra_losses(self, outputs, batch):
            counted.append((outputs.features[:, 0], (~batch.mask).sum(1).float()))
            return {"small": outputs.value.square().mean()}

    run = train_with("obs=raw", "steps=1024", network=Counter, agent=Spy, reward=lambda s: -s.turn)
    built_in = spec_from_overrides(["network=gru"]).config.agent
    assert run.config.agent["learning_rate"] == built_in["learning_rate"]
    assert max(fired.max() for _, fired in counted) > 8
    for steps, fired in counted:
        assert torch.equal(steps, fired)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("network=gru agent=dqn", "has a memory, which agent=dqn cannot train"),
        ("network=sum agent=distill", "has a memory, which agent=distill cannot train"),
        ("obs=last", "obs is a vector, which network=span cannot read"),
        ("obs=last network=cnn", "obs is a vector, which network=cnn cannot read"),
        ("obs=last network=gru actions=window", "not a vector"),
        ("network=gru symmetry=true", "symmetry=true needs"),
        ("obs=last network=mlp reveal=true", "reveal=true needs"),
        ("network=gru experiment=curriculum", "fits one board size"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, words, message):
    with pytest.raises(BattleshipError, match=message):
        battleship.train(overrides=[*words.split(), "steps=9"], out=tmp_path / "r", progress=False)
    assert not (tmp_path / "r").exists()


class Keeps(nn.Conv2d):
    def __init__(self, planes):
        super().__init__(planes, 4, 1)
        self.kept = torch.zeros(0)

    def forward(self, x):
        out = super().forward(x)
        self.kept = out + self.kept.detach() if len(self.kept) == len(x) else out
        return self.kept


def changed(forward):
    return type("Changed", (Counter,), {"forward": lambda self, x, state: forward(x, state)})


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Keeps, "keeps a state that nothing resets"),
        (changed(lambda x, s: (x.cumsum(0), s)), "step by step"),  # its state carries nothing
        (changed(lambda x, s: (x.cumsum(1), s)), "step by step"),  # it takes games for steps
        (changed(lambda x, s: x), r"must return \(features, state\)"),
        (changed(lambda x, s: (x[-1], s)), r"must return \[step, game, channel\]"),
        (changed(lambda x, s: (x, s[None])), "keeps the shape"),
        (type("Pair", (Counter,), {"start": lambda *_: (1, 2)}), "must give one tensor"),
    ],
)
def test_a_faulty_memory_is_refused_before_the_run(train_with, tmp_path, network, message):
    with pytest.raises(BattleshipError, match=message):
        train_with("obs=raw", network=network)
    assert not (tmp_path / "run").exists()


class Harmless(nn.Module):
    def __init__(self, planes):
        super().__init__()
        self.start = nn.Sequential(nn.Conv2d(planes, 4, 1), nn.BatchNorm2d(4), nn.Dropout())
        self.ramps, self.calls = {}, 0

    def forward(self, x):
        self.calls += 1
        ramp = self.ramps.setdefault(x.shape[3], torch.arange(x.shape[3]))
        return self.start(x) + ramp + torch.randn(1)


def test_dropout_batch_norm_noise_and_caches_are_no_state(train_with):
    assert train_with(network=Harmless).steps == 256


@pytest.mark.parametrize("words", ["network=mlp", "network=mlp agent=dqn agent.warmup=64"])
def test_a_dense_network_takes_a_vector(train_with, words):
    assert train_with("obs=last", *words.split()).player().heatmap([]).shape == (5, 5)


@pytest.mark.parametrize("name", ["gru", "transformer"])
def test_a_game_is_the_same_in_a_batch_alone_and_in_heatmaps(assemble, monkeypatch, name):
    monkeypatch.setattr("battleship.agents.player.BATCH", 4)
    run = assemble(f"network={name}", *SMALL)
    player = partial(NetworkPlayer, with_random_heads(run.network))
    maps, alone = generate_maps(6, 0, run.rules), player(run.rules)
    games = play_games(player, maps)
    assert len({game.turns for game in games}) > 1
    for board, game in zip(maps, games, strict=True):
        board, result = board.fresh(), Result.NONE
        for cell in game.cells:
            if board.turns % 6 == 0:  # asking for a heatmap leaves the game in progress alone
                assert alone.heatmap(board.history).T.argmax() == cell
            assert alone.next_move(result) == (cell % 5, cell // 5)
            result = board.fire(cell % 5, cell // 5)


@pytest.mark.parametrize("context", [0, 1, 5])
def test_a_transformer_plays_in_place_as_it_does_in_training(assemble, context):
    run = assemble(
        "network=transformer", "obs=last", "network.width=64", f"network.context={context}"
    )
    network = with_random_heads(run.network)
    nn.init.normal_(network.body.project.weight)  # so that its attention is far from even
    network.body.recency.data += 4
    board, state = generate_maps(1, 0, run.rules)[0], network.start(1)
    player = NetworkPlayer(network, run.rules)
    for cell in np.random.default_rng(0).permutation(25)[:12].tolist():
        seen = torch.from_numpy(observe(board.history, run.rules, "last"))
        with torch.no_grad():
            outputs, state = network.step(seen[None], state)
        fresh = torch.from_numpy(observe(board.history, run.rules, "raw")[0].ravel() > 0)
        wanted = outputs.scores[0].masked_fill(~fresh, -torch.inf).softmax(0)
        assert player.heatmap(board.history).T.ravel() == pytest.approx(wanted.numpy(), abs=1e-3)
        board.fire(cell % 5, cell // 5)


def test_popgyms_own_terms_show_and_pay_what_popgym_does():
    theirs = pytest.importorskip("popgym.envs.battleship").BattleshipEasy()
    spec, rng = spec_from_overrides(["experiment=popgym-own-terms"]), np.random.default_rng(0)
    config, parts, wins = spec.config, spec.parts, set()
    settings = replace(with_settings(parts["agent"])[1], envs=1)
    (env,) = make_envs(config, parts, settings, plan_stages(config)[0], None, ExitStack())
    assert env.action_space == theirs.action_space
    for aim in (0.1, 0.8, 0.1):
        theirs.reset()
        theirs.board = (env.engine.ships[0] != WATER).reshape(8, 8).T  # by [x, y]
        ships, paid, ends = np.argwhere(theirs.board), 0, [False]
        while not any(ends):
            action = rng.choice(ships) if rng.random() < aim else rng.integers(8, size=2)
            hit, reward, *ends, _ = theirs.step(action)
            seen, _, (done,), _ = env.step(action[None])
            assert (done, seen["mask"].all()) == (any(ends), True)
            shown = np.flatnonzero(seen["planes"]).tolist()
            assert done or shown == [action[0], 8 + action[1], 16 + hit]
            paid += reward
        assert env.recent[-1]["train/return"] == pytest.approx(paid, abs=1e-5)
        wins.add(ends[0])
    assert wins == {True, False}


def test_pobaxs_own_terms_pay_for_the_win_alone_with_no_discount():
    spec = spec_from_overrides(["experiment=pobax-own-terms"])
    config, parts = spec.config, spec.parts
    settings = replace(with_settings(parts["agent"])[1], envs=1)
    (env,) = make_envs(config, parts, settings, plan_stages(config)[0], None, ExitStack())
    rewards, done = [], False
    while not done:
        _, (reward,), (done,), _ = env.step(env.action_masks().argmax(1))
        rewards.append(reward)
    assert rewards == [-1] * (len(rewards) - 1) + [100]
    assert (settings.gamma, settings.occupancy_weight, config.obs) == (1, 0, {"name": "last"})


def test_under_popgyms_rules_an_agent_that_sees_one_shot_gets_no_mask():
    words = ["env=popgym-easy", "obs=last", "network=mlp", "reward=hits"]
    assert not spec_from_overrides(words).config.mask
    spec = spec_from_overrides([*words, "mask=true"])
    network = make_network(spec.config, spec.parts, with_settings(spec.parts["agent"])[1])
    (game,) = play_games(
        NetworkPlayer(network, spec.config.env), generate_maps(1, 0, "popgym-easy")
    )
    assert len(set(game.cells)) < game.turns


def test_a_heatmap_remembers_a_repeat_and_symmetry_is_refused():
    player, shots = (
        make_player(SHIPPED, 0, "popgym-easy"),
        [(3, 3, Result.MISS), (5, 2, Result.HIT)],
    )
    assert np.abs(player.heatmap(shots) - player.heatmap([*shots, shots[0]])).max() > 1e-3
    with pytest.raises(BattleshipError, match="symmetry=true needs"):
        NetworkPlayer(player.network, player.rules, symmetry=True)
    with pytest.raises(BattleshipError, match="cannot play"):
        make_player(SHIPPED, 0, Rules(16, 4, (4, 3, 3, 2), sinks="silent"))


def test_the_model_and_the_export_play_the_players_games():
    maps = generate_maps(2, 0, "popgym-easy")
    model, program = load_model(SHIPPED), export_policy(SHIPPED)
    exported, state = program.module(), None
    for board, game in zip(maps, play_games(SHIPPED, maps, max_turns=64), strict=True):
        env = BattleshipEnv(board.rules, "last", maps=[board])
        seen, held = env.reset()[0], program.example_inputs[0][1][:1]
        for turn, cell in enumerate(game.cells):
            action, state = model.predict(seen, state, np.array([turn == 0]), deterministic=True)
            logits, held = exported(torch.from_numpy(seen)[None], held)
            assert action == logits.argmax().item() == cell
            seen = env.step(cell)[0]
    with pytest.raises(BattleshipError, match="needs a state"):
        model.policy.get_distribution(torch.from_numpy(seen)[None])
