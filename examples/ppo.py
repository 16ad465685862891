"""A whole PPO in plain torch, to copy and change: python examples/ppo.py --seed 0 --out runs/mine

The kit gives it the games with their reward, a network, and the scoring. All else is in this file.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor, nn
from torch.distributions import Categorical

import battleship
from battleship.agents import make_network

OBS = "deduced"
ENVS = 64  # games side by side
ROLLOUT = 8  # steps of each game between updates
EPOCHS = 2
MINIBATCH = 128
LEARNING_RATE = 0.008  # the peak; it rises for the first 2% of the run, and then falls to 0
GAMMA = 0.99
LAMBDA = 0.7
CLIP = 0.2
ENTROPY_WEIGHT = 0.008
VALUE_WEIGHT = 0.5
MAX_GRAD_NORM = 1.0


class Steps(NamedTuple):
    """What is kept of each step until the update."""

    planes: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


def policy_of(network: nn.Module, planes: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
    """The chance of firing at each unfired cell, and the position's value."""
    scores, values = network(planes)
    return Categorical(logits=scores.masked_fill(~masks, -1e8), validate_args=False), values


def advantages_of(rewards: Tensor, values: Tensor, won: Tensor) -> Tensor:
    """Generalised advantage estimation, on [step, game]. `values` has one more step at its end.

    With a mask no game reaches the turn cap, so a win is the only end.
    """
    advantages, later = torch.zeros_like(rewards), torch.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        goes_on = ~won[step]
        td_error = rewards[step] + GAMMA * goes_on * values[step + 1] - values[step]
        advantages[step] = later = td_error + GAMMA * LAMBDA * goes_on * later
    return advantages


@torch.no_grad()
def play(envs: VectorEnv, network: nn.Module, seen: np.ndarray) -> tuple[Steps, np.ndarray]:
    """One rollout, and what the games show after it."""
    rows = []
    for _ in range(ROLLOUT):
        planes, masks = torch.from_numpy(seen), torch.from_numpy(envs.action_masks())
        policy, values = policy_of(network, planes, masks)
        actions = policy.sample()
        seen, rewards, won, _, _ = envs.step(actions.numpy())
        paid, ended = torch.from_numpy(rewards).float(), torch.from_numpy(won)
        rows.append((planes, masks, actions, policy.log_prob(actions), values, paid, ended))
    planes, masks, actions, log_probs, values, paid, ended = map(
        torch.stack, zip(*rows, strict=True)
    )
    _, last_values = network(torch.from_numpy(seen))
    advantages = advantages_of(paid, torch.cat([values, last_values[None]]), ended)
    columns = planes, masks, actions, log_probs, advantages, advantages + values
    return Steps(*(column.flatten(0, 1) for column in columns)), seen


def loss_of(network: nn.Module, steps: Steps) -> Tensor:
    """PPO's clipped objective, its entropy bonus and the value's error, on one minibatch."""
    policy, values = policy_of(network, steps.planes, steps.masks)
    ratio = (policy.log_prob(steps.actions) - steps.log_probs).exp()
    advantages = (steps.advantages - steps.advantages.mean()) / (steps.advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    value_loss = (values - steps.returns).square().mean()
    return -gain.mean() - ENTROPY_WEIGHT * policy.entropy().mean() + VALUE_WEIGHT * value_loss


def update(network: nn.Module, optimiser: torch.optim.Optimizer, steps: Steps) -> None:
    """Some passes over a rollout, in random order."""
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(steps.actions)).split(MINIBATCH):
            optimiser.zero_grad()
            loss_of(network, Steps(*(column[rows] for column in steps))).backward()
            nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM)
            optimiser.step()


def train(seed: int, total_steps: int) -> nn.Module:
    """A trained network."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the network is small, and the reward uses a second core
    torch.set_flush_denormal(True)  # tiny numbers are slow
    envs = gymnasium.make_vec(
        "battleship.envs:Battleship-v1", ENVS, obs=OBS, reward="shaped", autoreset_mode="SameStep"
    )
    network = make_network("span", obs=OBS)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
    seen, _ = envs.reset(seed=seed)
    rollouts = max(total_steps // (ENVS * ROLLOUT), 1)
    for rollout in range(rollouts):
        progress = (rollout + 0.5) / rollouts
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(progress / 0.02, 1 - progress)
        steps, seen = play(envs, network, seen)
        update(network, optimiser, steps)
        if rollout % 50 == 0:
            print(f"{progress:4.0%}: a position is worth {steps.returns.mean():.2f} turns to par")
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/my-ppo"))
    parser.add_argument("--steps", type=int, default=160_000)
    parser.add_argument("--games", type=int, default=1500)
    options = parser.parse_args()
    if (options.out / "network.pt").exists():
        parser.error(f"{options.out} holds an earlier run. Choose another --out.")
    options.out.mkdir(parents=True, exist_ok=True)

    network = train(options.seed, options.steps)
    torch.save(network.state_dict(), options.out / "network.pt")
    players = {"mine": battleship.Policy(network, obs=OBS), "density": "density"}
    print(battleship.evaluate(players, games=options.games, adjust=True, out=options.out))


if __name__ == "__main__":
    main()
