"""Every algorithm and design trains, and the main ones really learn."""

import copy
import math
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.type_aliases import DictReplayBufferSamples
from stable_baselines3.common.utils import obs_as_tensor

from battleship import BattleshipError, Result, Rules, generate_maps, load_maps, make_player
from battleship.agents.algorithms.soap import Soap
from battleship.agents.networks.network import MASKED
from battleship.agents.player import NetworkPlayer, symmetric_scores
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.arena.referee import play_games
from battleship.experiments.training import run_training as train

RELEASED = Path(__file__).parents[1] / "fixtures" / "release-b2c9d4d"
PLAIN_DQN = "agent.munchausen=0", "agent.temperature=0"


def mean_turns(name, rules, maps=None):
    maps = maps or generate_maps(400, 1, rules)
    return fmean(game.turns for game in play_games(make_player(name, 0, rules), maps))


@pytest.mark.parametrize(
    "overrides",
    [
        "agent=ppo steps=8000 agent.minibatch=64",
        "agent=ppo steps=10000 reward=hits agent.minibatch=64",
        "agent=dqn steps=10000 agent.warmup=256 agent.minibatch=64",
        "experiment=occupancy steps=8000 agent.epochs=1 reward.hit=0 reward.turn=0",
        "agent=distill steps=8000 agent.teacher=posterior",
    ],
)
def test_it_learns_to_beat_hunt_target(configure, tmp_path, overrides):
    config = configure(*overrides.split(), out=tmp_path)
    train(config)
    assert (
        mean_turns(tmp_path, config.config.env) < mean_turns("hunt_target", config.config.env) - 2
    )


@pytest.mark.slow
def test_the_window_agent_beats_what_the_window_does_untrained(configure, assemble, tmp_path):
    settings = "experiment=design3", "env.width=8", "env.height=8", "env.fleet=[5,4,4]"
    run = train(configure(*settings, "steps=24000", "agent.minibatch=256", out=tmp_path))
    rules = run.config.env
    untrained = NetworkPlayer(assemble(*settings).network, rules)
    assert mean_turns(run, rules) < mean_turns(untrained, rules) - 1.5


@pytest.mark.slow
def test_a_frozen_map_is_learned_by_heart(configure, tmp_path):
    config = configure(
        "experiment=design2",
        "reward.proximal=0",
        "reward.win=1",
        "steps=20000",
        "agent.gamma=0.5",
        "agent.learning_rate=0.005",
        out=tmp_path,
    )
    train(config)
    frozen = load_maps(tmp_path / "frozen_map.json", config.config.env)
    assert 3 * mean_turns(tmp_path, config.config.env, frozen * 50) < mean_turns(
        tmp_path, config.config.env
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["design1", "design1-near-hits", "textbook", "ship-info", "reveal"]
)
def test_an_experiment_learns_to_fire_beside_a_hit(configure, tmp_path, name):
    """An untrained policy is even, so it gives a hit's four neighbours a sixth of its weight."""
    pace = "agent.rollout=8", "agent.epochs=2", "agent.minibatch=64", "agent.gamma=0.3"
    rate = "agent.learning_rate=0.01", "steps=6144"
    run = train(configure(f"experiment={name}", *pace, *rate, out=tmp_path))
    chances = make_player(run.last, 0, run.config.env).heatmap([(2, 2, Result.HIT)])
    assert chances.sum() == pytest.approx(1)
    assert chances[[1, 3, 2, 2], [2, 2, 1, 3]].sum() > 0.22


def test_the_reveal_fades_with_success_and_is_gone_before_the_end(assemble):
    env = assemble("reveal=true").env
    assert (env.reset()["planes"][:, -1].reshape(32, -1) == (env.engine.ships >= 0)).all()
    for turns, visibility in ((25, 1.0), (5, 0.9)):
        env.turns = [turns] * 32
        env.after_update(0.0)
        assert env.visibility == pytest.approx(visibility)
    env.after_update(0.6)
    assert not env.observe()["planes"][:, -1].any()


@pytest.mark.parametrize("network", ["span", "line", "cnn", "mlp"])
@pytest.mark.parametrize("size", [(1, 3), (3, 2), (7, 4), (20, 20)])
def test_an_untrained_network_plays_any_board_without_a_repeat(assemble, network, size):
    sides = f"env.width={size[0]}", f"env.height={size[1]}"
    built = assemble(f"network={network}", *sides, "env.fleet=[2]")
    player = NetworkPlayer(built.network, built.rules, symmetry=size[0] < 20)
    (game,) = play_games(player, generate_maps(1, 0, built.rules))
    assert game.finished
    assert len(set(game.cells)) == game.turns


def test_the_labels_never_reach_the_network(assemble):
    built, given = assemble("agent.occupancy_weight=1"), []
    built.network.body.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0]))
    fields = built.env.reset()
    assert fields["ships"].sum() == 32 * 5
    built.model.policy(obs_as_tensor(fields, "cpu"))
    assert given[0].shape == (32, 16, 5, 5)
    assert (given[0] == given[0][0]).all()  # 32 other maps, and one view


@pytest.mark.parametrize("name", ["span-only", "cnn"])
def test_symmetric_scores_turn_with_the_board(assemble, name):
    network = assemble(f"network={name}").network
    torch.nn.init.normal_(network.action.weight)
    planes = torch.rand(2, 16, 5, 5)
    plain = symmetric_scores(lambda x: network(x).scores, planes).view(2, 5, 5)
    turned = symmetric_scores(lambda x: network(x).scores, planes.rot90(1, (2, 3))).view(2, 5, 5)
    torch.testing.assert_close(turned, plain.rot90(1, (1, 2)))
    # A span network is symmetric as it stands.
    assert torch.allclose(network(planes).scores, plain.flatten(1), atol=1e-4) == (name != "cnn")


def test_one_at_a_time_plays_as_a_batch_does(monkeypatch):
    # The two ways have other seeds, which would settle ties differently.
    monkeypatch.setattr("battleship.agents.player.best_actions", lambda x, _: x.argmax(1))
    rules = Rules(5, 5, (3, 2))
    player = make_player(RELEASED / "line.safetensors", 0, rules)
    boards = generate_maps(30, 3, rules)
    games = play_games(player, boards)
    assert len({tuple(game.cells) for game in games}) > 20
    for board, game in zip(boards, games, strict=True):
        result = Result.NONE
        while not board.won:
            result = board.fire(*player.next_move(result))
        assert [x + 5 * y for x, y, *_ in board.history] == list(game.cells)


def test_our_update_is_maskable_ppos_when_the_extras_are_off(assemble):
    plain = ["agent.optimiser=adam", "agent.epochs=3", "agent.clip=0.05", "agent.minibatch=64"]
    ends = []
    for stock in (False, True):
        torch.manual_seed(0)
        model = assemble(*plain, "agent.learning_rate=0.01", "steps=1e9").model
        optimiser = model.optimiser
        optimiser.share_of_rate = lambda _: 1.0
        if stock:
            model.n_epochs, model.train = 3, partial(MaskablePPO.train, model)
        np.random.seed(0)  # noqa: NPY002 - SB3 shuffles with it
        before = optimiser.network.action.weight.clone()
        model.learn(256)
        notes = model.logger.name_to_value if stock else optimiser.take_notes()
        ends.append((optimiser.network.state_dict(), notes))
        assert (optimiser.network.action.weight - before).abs().max() > 0.02
    (ours, our_notes), (theirs, their_notes) = ends
    theirs, planes = copy.deepcopy(theirs), torch.rand(8, 16, 5, 5)
    answers = []
    for weights in (ours, theirs):
        optimiser.network.load_state_dict(weights)
        outputs = optimiser.network(planes)
        answers.append((outputs.scores.log_softmax(1), outputs.value))
    torch.testing.assert_close(*answers, atol=2e-3, rtol=0)
    assert our_notes["train/clip_fraction"] > 0
    for tag in ("train/clip_fraction", "train/explained_variance"):
        assert our_notes[tag] == pytest.approx(their_notes[tag], abs=5e-3)


@pytest.mark.parametrize("epsilon", [0, 0.5, 1])
def test_dqn_never_repeats_in_the_warm_up_or_at_any_epsilon(assemble, epsilon):
    rates = f"agent.epsilon_start={epsilon}", f"agent.epsilon_end={epsilon}"
    model = assemble("agent=dqn", "agent.warmup=256", *rates).model
    model.learn(1500)
    assert len(model.env.recent) > 30
    buffer = model.replay_buffer
    allowed = np.take_along_axis(buffer.observations["mask"], buffer.actions, axis=2)
    assert allowed[: buffer.pos].all()


def test_dqn_draws_epsilon_for_each_env(assemble):
    rates = "agent.epsilon_start=0.5", "agent.warmup=1", "agent.envs=400", *PLAIN_DQN
    model = assemble("agent=dqn", *rates).model
    fields, model.num_timesteps = model.env.reset(), 1
    greedy = model.predict(fields, deterministic=True)[0]
    assert 0.35 < np.mean(model.explore(fields) != greedy) < 0.6


@pytest.mark.parametrize("double", [True, False])
def test_a_huge_q_on_a_fired_cell_leaves_the_target_alone(assemble, double):
    model = assemble("agent=dqn", f"agent.double={double}", "agent.gamma=0.3", *PLAIN_DQN).model
    model.env.reset()
    fields = obs_as_tensor(model.env.step(np.full(32, 7))[0], "cpu")
    zeros = torch.zeros(32, 1)
    batch = DictReplayBufferSamples(fields, zeros, fields, zeros, zeros + 2)
    q = model.q_net.network(fields["planes"]).scores
    expected = 2 + 0.3 * torch.cat([q[:, :7], q[:, 8:]], 1).amax(1)
    for net in (model.q_net, model.q_net_target):
        net.network.register_forward_hook(
            lambda _, __, out: out._replace(scores=out.scores + 1e6 * (torch.arange(25) == 7))
        )
    torch.testing.assert_close(model.targets(batch), expected)


def test_n_step_returns_stop_at_a_games_end_and_at_the_newest_step(assemble):
    sizes = "agent.envs=1", "agent.buffer=6", "agent.n_step=3", "agent.gamma=0.5"
    built = assemble("agent=dqn", *sizes)
    buffer, fields = built.model.replay_buffer, built.env.reset()
    for step in range(8):  # steps 2 to 7 stay, and a game ends at step 4
        now, later = (fields | {"planes": fields["planes"] * 0 + at} for at in (step, step + 1))
        buffer.add(now, later, np.zeros(1), np.array([step]), np.array([step == 4]), [{}])
    batch = buffer.sample(200)
    starts, ends = (seen["planes"][:, 0, 0, 0] for seen in (batch[0], batch.next_observations))
    columns = (starts, ends, batch.rewards, batch.discounts, batch.dones)
    assert set(zip(*(column.flatten().tolist() for column in columns), strict=True)) == {
        (2, 5, 2 + 3 / 2 + 4 / 4, 1 / 8, 1),
        (3, 5, 3 + 4 / 2, 1 / 4, 1),
        (4, 5, 4, 1 / 2, 1),
        (5, 8, 5 + 6 / 2 + 7 / 4, 1 / 8, 0),
        (6, 8, 6 + 7 / 2, 1 / 4, 0),
        (7, 8, 7, 1 / 2, 0),
    }


def test_the_munchausen_target_by_hand(assemble):
    model = assemble("agent=dqn", "agent.temperature=0.5", "agent.munchausen=0.9").model
    q = torch.tensor([[1.0, 0.0, -4.0, MASKED]]).repeat(3, 1)
    del model.q_net_target
    model.q_net_target, ones = lambda _: q, torch.ones(3, 1)
    ended = torch.tensor([[0.0], [0.0], [1.0]])
    batch = DictReplayBufferSamples({}, torch.arange(3)[:, None], {}, ended, 2 * ones, ones / 4)
    soft = 0.5 * math.log(math.exp(2) + 1 + math.exp(-8))
    expected = [2 + 0.9 * (1 - soft) + soft / 4, 2 - 0.9 + soft / 4, 2 - 0.9]
    assert model.targets(batch).tolist() == pytest.approx(expected, abs=1e-5)


def test_to_dqn_a_turn_cap_is_no_end(assemble):
    model = assemble("agent=dqn", "max_turns=3", "agent.n_step=3").model
    model.learn(32 * 6)
    batch = model.replay_buffer.sample(200)
    assert model.replay_buffer.dones.sum() == 64
    assert not batch.dones.any()
    assert ((~batch.next_observations["mask"]).sum(1) == 3).all()


@pytest.mark.parametrize("words", ["network=mlp", "network=gru obs=last"])
def test_to_ppo_a_turn_cap_is_paid_the_value_of_what_would_follow(assemble, words):
    built = assemble(*words.split(), "reward=sparse", "max_turns=2", "agent.gamma=0.5")
    torch.nn.init.zeros_(built.network.value[2].weight)
    torch.nn.init.constant_(built.network.value[2].bias, -10)
    built.model.learn(1)
    assert built.model.rollout_buffer.rewards[:4].tolist() == [[-1] * 32, [-6] * 32] * 2


def test_dqn_replays_by_its_ratio(assemble):
    model = assemble(
        "agent=dqn", "agent.warmup=32", "agent.replay_ratio=4", "agent.minibatch=64"
    ).model
    model.learn(320)
    assert {int(s["step"]) for s in model.optimiser.method.state.values()} == {(320 - 32) * 4 // 64}


def test_a_last_minibatch_of_one_and_an_overshoot_do_no_harm(assemble):
    odd = "agent.envs=5", "agent.rollout=1", "agent.minibatch=2", "agent.epochs=2", "steps=7"
    model = assemble(*odd).model
    model.learn(7)
    assert model.num_timesteps == 10
    assert model.optimiser.share_of_rate(10) == 0
    assert all(weight.isfinite().all() for weight in model.policy.network.parameters())


def test_soap_solves_a_badly_conditioned_problem_that_adam_cannot():
    torch.manual_seed(0)
    inputs = torch.randn(200, 8) * torch.logspace(0, -2, 8) @ torch.linalg.qr(torch.randn(8, 8))[0]
    wanted, errors = inputs @ torch.randn(8, 4), []
    for method in (Soap, torch.optim.Adam):
        weights = torch.zeros(8, 4, requires_grad=True)
        optimiser = method([weights])
        for step in range(200):
            optimiser.param_groups[0]["lr"] = 0.1 * (1 - step / 200)
            optimiser.zero_grad()
            error = (inputs @ weights - wanted).square().mean()
            error.backward()
            optimiser.step()
        errors.append(error.item())
    assert errors[0] < errors[1] / 10


def test_init_carries_weights_between_methods_and_refuses_a_misfit(configure, tmp_path):
    train(configure(out=tmp_path / "a"))
    first = load_checkpoint(tmp_path / "a").rebuild()[0]
    train(configure("agent=dqn", "env.width=6", init=tmp_path / "a", out=tmp_path / "b"))
    second = load_checkpoint(tmp_path / "b").rebuild()[0]  # still in its warm-up, so untrained
    assert second.spec.rules == Rules(6, 5, (3, 2))
    torch.testing.assert_close(second.body.state_dict(), first.body.state_dict())
    with pytest.raises(BattleshipError, match="needs obs=deduced network=span"):
        train(configure("network=cnn", init=tmp_path / "a", out=tmp_path / "c"))
    assert not (tmp_path / "c").exists()


def test_init_keeps_the_policy_when_the_occupancy_head_goes(configure, tmp_path):
    first = train(configure("experiment=occupancy", "agent.epochs=1", out=tmp_path / "a"))
    still = "agent.occupancy_weight=0", "agent.learning_rate=1e-30"
    second = train(configure(*still, init=first.best, out=tmp_path / "b"))
    before, after = (run.player().heatmap([(1, 1, Result.HIT)]) for run in (first, second))
    assert before.max() > 0.06
    assert after == pytest.approx(before, abs=1e-4)


def test_init_from_a_plain_span_network_keeps_its_policy(configure, tmp_path):
    still = "network.layers=3", "agent.learning_rate=1e-30", "steps=256"
    run = train(configure(*still, init="pretrained/ppo", out=tmp_path))
    assert run.config.network["near"]
    history, rules = [(1, 1, Result.HIT)], Rules()
    with pytest.warns(UserWarning, match="other rules"):
        grown = run.player(rules=rules).heatmap(history)
    assert grown == pytest.approx(make_player("pretrained/ppo").heatmap(history), abs=1e-4)


def test_init_takes_the_options_of_the_checkpoints_network(configure, tmp_path):
    first = train(configure("network.local=12", "network.near=0", out=tmp_path / "a"))
    second = train(configure("agent.learning_rate=1e-30", init=first.best, out=tmp_path / "b"))
    before, after = (run.player().heatmap([(1, 1, Result.HIT)]) for run in (first, second))
    assert after == pytest.approx(before, abs=1e-5)


def test_init_keeps_the_q_values_of_a_dqn_with_the_occupancy_head(configure, tmp_path):
    words = "agent=dqn", "steps=32", "env.width=10", "env.height=10", "env.fleet=[5,4,3,3,2]"
    old = str(RELEASED.with_name("replaced-weights") / "dqn.safetensors")
    run, history = train(configure(*words, init=old, out=tmp_path)), [(1, 1, Result.HIT)]
    wanted = make_player(old).heatmap(history)
    assert run.player().heatmap(history) == pytest.approx(wanted, abs=1e-4)


def test_rounding_changes_no_game_and_the_seed_settles_ties():
    maps, player = generate_maps(20, 4), make_player("pretrained/ppo")
    games = [game.cells for game in play_games(player, maps)]
    assert len({cells[0] for cells in games}) == 4  # the mirror images of one opening
    player.network.register_forward_hook(
        lambda _, __, out: out._replace(scores=out.scores + 1e-5 * torch.randn_like(out.scores))
    )
    torch.manual_seed(0)
    assert list(map(list, games)) == [list(game.cells) for game in play_games(player, maps)]
