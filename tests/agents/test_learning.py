"""Every method and design trains, and the main ones really learn."""

from statistics import fmean

import numpy as np
import pytest
import torch
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from battleship import BattleshipError, Board, Result, Rules, generate_maps, load_maps, make_player
from battleship.agents.checkpoint import load_checkpoint
from battleship.agents.models import build_model
from battleship.agents.network import Blueprint, Network
from battleship.agents.optimiser import Optimiser
from battleship.agents.player import NetworkPlayer, symmetric_scores
from battleship.agents.run import train
from battleship.agents.soap import Soap
from battleship.agents.training_env import TrainingEnv
from battleship.arena.referee import play_games


def mean_turns(name, rules, maps=None):
    maps = maps or generate_maps(400, 1, rules)
    return fmean(game.turns for game in play_games(make_player(name, 0, rules), maps))


def model_for(config):
    optimiser = Optimiser(Network(Blueprint.of(config)), config.agent, config.steps)
    return build_model(config, TrainingEnv(config, config.env), optimiser)


# With the occupancy head off, only the reward can teach.
@pytest.mark.parametrize(
    "overrides",
    [
        "agent=ppo steps=8000",
        "agent=ppo steps=10000 agent.epochs=1 agent.occupancy_weight=0",
        "agent=dqn steps=10000 agent.replay_ratio=1 agent.occupancy_weight=0 agent.warmup=256",
        "agent=distill steps=8000 agent.teacher=posterior",
    ],
)
def test_it_learns_to_beat_hunt_target(configure, tmp_path, overrides):
    config = configure(*overrides.split(), out=tmp_path)
    train(config, make_player)
    assert mean_turns(tmp_path, config.env) < mean_turns("hunt_target", config.env) - 2


def test_the_window_agent_clearly_beats_random(configure, tmp_path):
    board = "env.width=8", "env.height=8", "env.fleet=[4,3,2]"
    config = configure("experiment=design3", *board, "steps=16000", out=tmp_path)
    train(config)
    assert mean_turns(tmp_path, config.env) < mean_turns("random", config.env) - 8


def test_a_frozen_map_is_learned_by_heart(configure, tmp_path):
    config = configure(
        "experiment=design2",
        "reward.proximal=0",
        "reward.win=1",
        "steps=30000",
        "agent.gamma=0.5",
        "agent.learning_rate=0.005",
        out=tmp_path,
    )
    train(config)
    frozen = load_maps(tmp_path / "frozen_map.json", config.env)
    assert 3 * mean_turns(tmp_path, config.env, frozen * 50) < mean_turns(tmp_path, config.env)


@pytest.mark.parametrize("name", ["design1", "design1-near-hits", "ship-info", "reveal"])
def test_an_experiment_gives_a_player_that_finishes(configure, tmp_path, name):
    config = configure(f"experiment={name}", out=tmp_path)
    train(config)
    player = make_player(tmp_path, 0, config.env)
    games = play_games(player, generate_maps(30, 1, config.env))
    assert sum(game.finished for game in games) >= 25
    assert player.heatmap([(0, 0, Result.MISS)]).sum() == pytest.approx(1)


def test_the_reveal_fades_with_success_and_is_gone_before_the_end(configure):
    config = configure("reveal=true")
    env = TrainingEnv(config, config.env)
    planes = env.reset()
    assert (planes[:, -2].reshape(32, -1) == (env.engine.ships >= 0)).all()
    for turns, visibility in ((25, 1.0), (5, 0.9)):
        env.trial = [turns] * 32
        env.fade(0.0)
        assert env.visibility == pytest.approx(visibility)
    env.fade(0.6)
    assert not env.observe()[:, -2].any()


@pytest.mark.parametrize("network", ["span", "line", "cnn", "mlp"])
@pytest.mark.parametrize("size", [(1, 3), (3, 2), (7, 4), (20, 20)])
def test_an_untrained_network_plays_any_board_without_a_repeat(configure, network, size):
    sides = f"env.width={size[0]}", f"env.height={size[1]}"
    config = configure(f"network={network}", *sides, "env.fleet=[2]", "symmetry=true")
    player = NetworkPlayer(Network(Blueprint.of(config)), config.env, symmetry=size[0] < 20)
    (game,) = play_games(player, generate_maps(1, 0, config.env))
    assert game.finished
    assert len(set(game.cells)) == game.turns


def test_expected_hits_pay_the_chance_whatever_the_result(configure):
    config = configure("expected_hits=true", "env.fleet=[3]")
    env = TrainingEnv(config, config.env)
    env.reset()
    rewards = env.step(np.full(32, 12))[1]
    assert rewards == pytest.approx(-1 + 6 / 30)  # 6 of the 30 placements cross the middle


def test_the_labels_never_reach_the_network(configure):
    model = model_for(configure())
    planes = torch.from_numpy(model.env.reset())
    assert planes[:, -1].sum() == 32 * 5
    other = planes.clone()
    other[:, -1] = 1 - other[:, -1]
    torch.testing.assert_close(
        model.policy.network(planes), model.policy.network(other), rtol=0, atol=0
    )


@pytest.mark.parametrize("name", ["span", "cnn"])
def test_symmetric_scores_turn_with_the_board(configure, name):
    network = Network(Blueprint.of(configure(f"network={name}")))
    planes = torch.rand(2, network.planes, 5, 5)
    plain = symmetric_scores(network, planes).view(2, 5, 5)
    turned = symmetric_scores(network, planes.rot90(1, (2, 3))).view(2, 5, 5)
    torch.testing.assert_close(turned, plain.rot90(1, (1, 2)))
    # A span network is symmetric as it stands.
    assert torch.allclose(network(planes).scores, plain.flatten(1), atol=1e-4) == (name == "span")


def test_one_at_a_time_plays_as_a_batch_does(configure):
    config = configure()
    player = NetworkPlayer(Network(Blueprint.of(config)), config.env)
    board = Board.from_text("A A A . .\n. . . . .\n. . . . B\n. . . . B\n. . . . .")
    (game,) = play_games(player, [board])
    result = Result.NONE
    while not board.won:
        result = board.fire(*player.next_move(result))
    assert [x + 5 * y for x, y, *_ in board.history] == list(game.cells)


@pytest.mark.parametrize("epsilon", [0, 0.5, 1])
def test_dqn_never_repeats_in_the_warm_up_or_at_any_epsilon(configure, epsilon):
    rates = f"agent.epsilon_start={epsilon}", f"agent.epsilon_end={epsilon}"
    model = model_for(configure("agent=dqn", "agent.warmup=256", "reward.repeat=-1", *rates))
    model.learn(1500)
    assert len(model.env.recent) > 30
    assert not any(game["reward/repeat"] for game in model.env.recent)


def test_dqn_draws_epsilon_for_each_env(configure):
    rates = "agent.epsilon_start=0.5", "agent.warmup=1", "agent.envs=400"
    model = model_for(configure("agent=dqn", *rates))
    model._last_obs, model.num_timesteps = model.env.reset(), 1
    greedy = model.predict(model._last_obs, deterministic=True)[0]
    assert 0.35 < np.mean(model._sample_action()[0] != greedy) < 0.6


@pytest.mark.parametrize("double", [True, False])
def test_a_huge_q_on_a_fired_cell_leaves_the_target_alone(configure, double):
    model = model_for(configure("agent=dqn", f"agent.double={double}"))
    model.env.reset()
    planes = torch.from_numpy(model.env.step(np.full(32, 7))[0])
    zeros = torch.zeros(32, 1)
    batch = ReplayBufferSamples(planes, zeros, planes, zeros, zeros + 2)
    q = model.q_net.network(planes).scores
    expected = 2 + 0.3 * torch.cat([q[:, :7], q[:, 8:]], 1).amax(1)
    for net in (model.q_net, model.q_net_target):
        net.network.register_forward_hook(
            lambda _, __, out: out._replace(scores=out.scores + 1e6 * (torch.arange(25) == 7))
        )
    torch.testing.assert_close(model.targets(batch), expected)


def test_dqn_replays_by_its_ratio(configure):
    model = model_for(configure("agent=dqn", "agent.warmup=32", "agent.replay_ratio=4"))
    model.learn(320)
    assert {int(s["step"]) for s in model.optimiser.method.state.values()} == {320 * 4 // 64}


def test_a_last_minibatch_of_one_and_an_overshoot_do_no_harm(configure):
    odd = "agent.envs=5", "agent.rollout=1", "agent.minibatch=2", "agent.epochs=2", "steps=7"
    model = model_for(configure(*odd))
    model.learn(7)
    assert model.num_timesteps == 10
    assert model.optimiser.rate(10) == 0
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
    first = load_checkpoint(tmp_path / "a").network
    train(configure("agent=dqn", "env.width=6", init=tmp_path / "a", out=tmp_path / "b"))
    second = load_checkpoint(tmp_path / "b").network  # still in its warm-up, so untrained
    assert second.blueprint.rules == Rules(6, 5, (3, 2))
    torch.testing.assert_close(second.body.state_dict(), first.body.state_dict())
    with pytest.raises(BattleshipError, match="needs obs=deduced network=span"):
        train(configure("network=cnn", init=tmp_path / "a", out=tmp_path / "c"))
    assert not (tmp_path / "c").exists()
