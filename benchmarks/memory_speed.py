"""The CPU time of a training step with `network=lstm`, beside sb3-contrib's RecurrentPPO.

python benchmarks/memory_speed.py

Both have the same games, rollouts and minibatches, and one LSTM of the same size, with two dense
layers after it. They take turns, so that a busy machine slows both alike.
"""

import argparse
from contextlib import ExitStack
from statistics import median
from time import process_time

import torch
from gymnasium.spaces import Box
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from battleship.agents import PPO
from battleship.agents.algorithms.base import with_settings
from battleship.agents.algorithms.optimiser import Optimiser
from battleship.agents.config import TrainConfig
from battleship.agents.training import build
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.experiments.run_spec import spec_from_overrides


class Embedding(BaseFeaturesExtractor):
    """It gives the peer's LSTM as many inputs as ours has."""

    def __init__(self, space: Box, width: int) -> None:
        super().__init__(space, width)
        self.layer = torch.nn.Linear(space.shape[0], width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layer(x)


def ours(*overrides: str) -> tuple[PPO, TrainConfig]:
    spec = spec_from_overrides(["experiment=popgym-easy", "network=lstm", "device=cpu", *overrides])
    config, parts, (stage,) = spec.config, spec.parts, build.plan_stages(spec.config)
    _, settings = with_settings(parts["agent"])
    (env,) = build.make_envs(config, parts, settings, stage, None, ExitStack())
    optimiser = Optimiser(build.make_network(config, parts, settings), settings, config.steps)
    return build.make_model(parts, env, optimiser), config


def peer(config: TrainConfig) -> RecurrentPPO:
    agent, width = config.agent, config.network["width"]
    network = {"lstm_hidden_size": width, "shared_lstm": True, "enable_critic_lstm": False}
    network |= {"net_arch": {"pi": [width] * config.network["layers"], "vf": [32]}}
    network |= {"features_extractor_class": Embedding, "activation_fn": torch.nn.ReLU}
    return RecurrentPPO(
        "MlpLstmPolicy",
        BattleshipVecEnv(agent["envs"], config.env, "last"),
        n_steps=agent["rollout"],
        batch_size=agent["minibatch"],
        n_epochs=round(agent["epochs"]),
        policy_kwargs=network | {"features_extractor_kwargs": {"width": width}},
        device="cpu",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="as for train.py, such as agent.envs=64")
    parser.add_argument("--rounds", type=int, default=10, help="of four rollouts each")
    options = parser.parse_args()
    torch.set_num_threads(1)
    model, config = ours(*options.overrides)
    models = {"RecurrentPPO": peer(config), "ours": model}
    models["ours with Adam"] = ours(*options.overrides, "agent.optimiser=adam")[0]
    steps = 4 * config.agent["envs"] * config.agent["rollout"]
    times: dict[str, list[float]] = {name: [] for name in models}
    for _ in range(options.rounds + 1):  # the first warms up
        for name, model in models.items():
            start = process_time()
            model.learn(steps, reset_num_timesteps=False)
            times[name].append((process_time() - start) / steps * 1e6)
    for name, spent in times.items():
        ratio = median(a / b for a, b in zip(spent[1:], times["RecurrentPPO"][1:], strict=True))
        print(f"{name}: {median(spent[1:]):.0f} µs a step, {ratio:.2f} of RecurrentPPO's time")


if __name__ == "__main__":
    main()
