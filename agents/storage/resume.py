"""Everything beyond the weights that a run needs to go on as if it had never stopped."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from battleship.agents.algorithms.optimiser import Optimiser
from battleship.agents.algorithms.sequences import MemoryPolicy
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts
from battleship.agents.storage.behaviour import refuse_changed
from battleship.agents.storage.catalog import BEST, LAST, RESUME
from battleship.agents.storage.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from battleship.agents.storage.run_folder import read_config
from battleship.agents.training.env import AnyEnv
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.schema import parse
from battleship.support.tables import csv_bytes


@dataclass
class RunState:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    stage: int = 0  # of a curriculum
    rollouts: int = 0
    best_turns: float | None = None
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # steps, seconds, turns
    adjusted: dict[int, float] = field(default_factory=dict)  # luck-adjusted turns, by steps

    @property
    def score(self) -> float | None:
        """The latest validation's mean turns: luck-adjusted, if it was."""
        return self.adjusted.get(self.curve[-1][0], self.curve[-1][2]) if self.curve else None

    def write_csv(self, path: Path) -> None:
        """Write the validation curve."""
        rows: list[Sequence[object]] = [
            ["steps", "seconds", "validation_turns", "validation_adjusted"]
        ]
        for steps, seconds, turns in self.curve:
            adjusted = round(self.adjusted[steps], 3) if steps in self.adjusted else None
            rows.append([steps, round(seconds, 1), round(turns, 3), adjusted])
        write_atomically(path, csv_bytes(rows))


def load_state(folder: Path, config: TrainConfig) -> Checkpoint | None:
    """The state to go on from, or None if nothing was saved. Trained weights are never lost."""
    if not (folder / RESUME).exists():
        if kept := [folder / name for name in (LAST, BEST) if (folder / name).exists()]:
            raise BattleshipError(
                f"{folder} has no {RESUME}, so it cannot go on. "
                f"Start a new run from its weights with init={kept[0]}"
            )
        return None
    saved = load_checkpoint(folder / RESUME)
    if not isinstance(saved.metadata.get("progress"), dict):
        raise BattleshipError(
            f"{saved.path} holds weights alone. Start a new run from them with init={saved.path}"
        )
    done = saved.metadata["steps"]
    # A last rollout overshoots, so a finished run may have done more than its own steps.
    if done > config.steps and config.steps != read_config(folder).steps:
        raise BattleshipError(f"{folder} has done {done:,} steps already. Give more than that.")
    return saved


def save_state(
    path: Path,
    config: TrainConfig,
    parts: Parts,
    progress: RunState,
    optimiser: Optimiser,
    envs: Sequence[AnyEnv],
    memories: Sequence[MemoryPolicy],
) -> None:
    """Write one file that is a checkpoint and a resume state, so the two cannot disagree."""
    state = {
        f"optimiser/{index}/{name}": tensor
        for index, moments in optimiser.method.state_dict()["state"].items()
        for name, tensor in moments.items()
    }
    for number, env in enumerate(envs):
        for name, array in (env.base.engine.state | {"terms": env.base.returns}).items():
            state[f"games{number or ''}/{name}"] = torch.from_numpy(array.copy().view(np.uint8))
        for wrapper in env.wrappers:
            for name, array in wrapper.state().items():
                state[f"wrappers{number or ''}/{name}"] = torch.from_numpy(array.copy())
    state |= {f"memory/{number}": held.state.clone() for number, held in enumerate(memories)}
    state["random/torch"] = torch.get_rng_state()
    device = optimiser.network.device
    if device.type != "cpu":
        state[f"random/{device.type}"] = torch.get_device_module(device).get_rng_state(device)
    _, words, position, *_ = np.random.get_state()  # noqa: NPY002 - SB3 uses the global one
    state["random/numpy"] = torch.from_numpy(np.append(words, position).astype(np.int64))
    notes = {"progress": asdict(progress)}
    save_checkpoint(path, optimiser.network, config, progress.steps, notes, state, parts)


def _under(saved: Checkpoint, prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in saved.state.items() if k.startswith(prefix)}


def restore_weights(saved: Checkpoint, network: Network, parts: Parts) -> RunState:
    """Put back the weights, and say how far the run had come."""
    if saved.spec.rules != network.spec.rules or not saved.fits(network):
        raise BattleshipError(f"{saved.path} does not fit this run's config.json and network.")
    network.load_state_dict(saved.weights)
    refuse_changed(saved.metadata, network, parts, saved.path.with_name(LAST))
    network.training_maps |= set(saved.metadata.get("training_maps", ()))
    return parse(RunState, saved.metadata["progress"])


def _restore_env(saved: Checkpoint, env: AnyEnv, number: int) -> None:
    games, wrappers = (
        {key: tensor.numpy() for key, tensor in _under(saved, f"{kind}{number or ''}/").items()}
        for kind in ("games", "wrappers")
    )
    for name, array in env.base.engine.state.items():
        array.view(np.uint8)[:] = games[name]
    env.base.engine.check()
    env.base.returns = games["terms"].view(np.float64).copy()
    for wrapper in env.wrappers:
        wrapper.restore(wrappers)


def restore_state(
    saved: Checkpoint,
    optimiser: Optimiser,
    envs: Sequence[AnyEnv],
    memories: Sequence[MemoryPolicy],
) -> None:
    """Put back the optimiser's moments, the games and their memories, and the random generators."""
    stored, device = optimiser.method.state_dict(), optimiser.network.device
    try:
        for key, tensor in _under(saved, "optimiser/").items():
            index, name = key.split("/")
            stored["state"].setdefault(int(index), {})[name] = tensor
        optimiser.method.load_state_dict(stored)
        for number, env in enumerate(envs):
            _restore_env(saved, env, number)
        for number, held in enumerate(memories):
            held.state = saved.state[f"memory/{number}"].to(device).reshape(held.state.shape)
        torch.set_rng_state(saved.state["random/torch"])
        *words, position = saved.state["random/numpy"].tolist()
        np.random.set_state(("MT19937", np.array(words, np.uint32), position, 0, 0.0))  # noqa: NPY002
    except (KeyError, ValueError, RuntimeError):
        raise BattleshipError(f"{saved.path} does not fit this run's config.json.") from None
    if (state := saved.state.get(f"random/{device.type}")) is not None:
        torch.get_device_module(device).set_rng_state(state, device)
