"""Our networks and models in other people's loops."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import battleship
from battleship import BattleshipError, Rules
from battleship.agents import DQN, PPO, BoardPolicy, export_policy, make_network
from battleship.agents.models import load_model
from battleship.envs.sb3 import BattleshipVecEnv

WIDE = Rules(7, 4, (3, 2))


@pytest.fixture(scope="module", params=["agent=ppo", "agent=dqn", "network=gru obs=last"])
def run(request, tiny, tmp_path_factory):
    words = [*tiny, *request.param.split(), "agent.learning_rate=0.004", "agent.max_grad_norm=3"]
    words += (
        ["agent.warmup=64", "agent.minibatch=64"]
        if "dqn" in request.param
        else ["agent.entropy=0.03"]
    )
    return battleship.train(overrides=words, out=tmp_path_factory.mktemp("run"), progress=False)


def weights(model):
    return torch.cat([w.detach().flatten() for w in model.policy.parameters()])


def test_a_model_reports_its_own_settings(run):
    model = load_model(run)
    assert (model.learning_rate, model.max_grad_norm) == (0.004, 3)
    if isinstance(model, PPO):
        assert (model.ent_coef, model.n_epochs) == (0.03, run.config.agent["epochs"])


def test_a_model_loads_from_its_own_zip_and_learns_on_in_a_single_env(run, tmp_path):
    model = load_model(run)
    model.learn(256).save(tmp_path / "model.zip")
    loaded = type(model).load(tmp_path / "model.zip")
    assert type(loaded) is type(model)
    assert weights(loaded).equal(weights(model))
    assert not weights(model).equal(weights(load_model(run)))
    env = gymnasium.make("Battleship-v1", rules=run.config.env, obs=run.config.obs)
    loaded.set_env(env)
    loaded.learn(400 if isinstance(model, DQN) else 32)
    assert not weights(loaded).equal(weights(model))


def test_predict_obeys_its_masks(run):
    model = load_model(run)
    seen = model.get_env().reset()[0]
    for cell in (0, 13):
        assert (
            model.predict(seen, deterministic=True, action_masks=np.arange(25) == cell)[0] == cell
        )


@pytest.mark.parametrize("words", ["network=span", "network=transformer obs=last"])
def test_an_exported_program_names_no_device(tiny, tmp_path, words):
    run = battleship.train(overrides=[*tiny, *words.split()], out=tmp_path, progress=False)
    program = export_policy(run)
    program.module().to("meta")(*(tensor.to("meta") for tensor in program.example_inputs[0]))


@pytest.mark.parametrize("base", [PPO, DQN])
def test_an_own_loss_sees_the_returns_and_the_advantages(tiny, tmp_path, base):
    seen = []

    class Spy(base):
        def extra_losses(self, outputs, batch):
            seen.append((outputs, batch))
            return {}

    words = [*tiny, "reward=sparse", "agent.gamma=0", "agent.learning_rate=1e-30"]
    words += ["agent.warmup=64", "agent.munchausen=0"] if base is DQN else []
    battleship.train(overrides=words, agent=Spy, out=tmp_path, progress=False)
    outputs, batch = seen[-1]
    torch.testing.assert_close(batch.returns, torch.full_like(outputs.value, -1))
    torch.testing.assert_close(batch.advantages, -1 - outputs.value.detach(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["span", "span-only", "local", "line", "cnn", "mlp"])
def test_make_network_gives_scores_and_a_value_that_reach_every_weight(name):
    network = make_network(name, obs="raw", rules=WIDE)
    scores, value = network(torch.rand(3, 4, 4, 7))
    assert (scores.shape, value.shape) == ((3, 28), (3,))
    (scores.sum() + value.sum()).backward()
    assert all(weight.grad is not None for weight in network.parameters())


def test_make_network_is_the_network_that_train_makes(assemble):
    shapes = [
        {key: value.shape for key, value in network.body.state_dict().items()}
        for network in (make_network("span"), assemble().network)
    ]
    assert shapes[0] == shapes[1]
    with pytest.raises(BattleshipError, match="has no option heads"):
        make_network("cnn", heads=2)
    with pytest.raises(BattleshipError, match="has a memory"):
        make_network("gru")


def test_stock_maskable_ppo_trains_saves_and_loads_a_board_policy(tmp_path):
    env = BattleshipVecEnv(8, WIDE)
    model = MaskablePPO(BoardPolicy, env, n_steps=8, policy_kwargs={"network": "span"}, seed=0)
    before = [weight.clone() for weight in model.policy.parameters()]
    model.learn(64).save(tmp_path / "model.zip")
    pairs = zip(before, model.policy.named_parameters(), strict=True)
    assert [
        name for old, (name, new) in pairs if old.equal(new) and name != "network.action.bias"
    ] == []
    assert weights(MaskablePPO.load(tmp_path / "model.zip")).equal(weights(model))
    model.policy.save(tmp_path / "policy.pt")
    loaded = BoardPolicy.load(tmp_path / "policy.pt")
    torch.testing.assert_close(loaded.state_dict(), model.policy.state_dict())


def test_a_model_learns_on_from_its_own_reward_or_not_at_all(tiny, tmp_path):
    def seven(step):
        return step.turn * 0 + 7.0

    run = battleship.train(overrides=tiny, reward=seven, out=tmp_path, progress=False)
    assert (load_model(run).learn(1).rollout_buffer.rewards == 7).all()
    with pytest.raises(BattleshipError, match="name its reward's file"):
        load_model(run.best).learn(1)
