"""Everything beyond the weights that a run needs to go on as if it had never stopped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch

from battleship.agents.checkpoint import Checkpoint, save_checkpoint
from battleship.agents.optimiser import Optimiser
from battleship.agents.training_env import TrainingEnv
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    stage: int = 0
    visibility: float = 1.0
    best_turns: float | None = None
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # steps, seconds, turns


def save_state(path: Path, progress: Progress, optimiser: Optimiser, env: TrainingEnv) -> None:
    """Write one file that is a checkpoint and a resume state, so the two cannot disagree."""
    state = {
        f"optimiser/{index}/{name}": tensor
        for index, moments in optimiser.method.state_dict()["state"].items()
        for name, tensor in moments.items()
    }
    for name, array in env.engine.state.items():
        state[f"games/{name}"] = torch.from_numpy(array.view(np.uint8).copy())
    state["random/torch"] = torch.get_rng_state()
    if optimiser.network.device.type == "cuda":
        state["random/cuda"] = torch.cuda.get_rng_state()
    _, words, position, *_ = np.random.get_state()  # noqa: NPY002 - SB3 uses the global one
    state["random/numpy"] = torch.from_numpy(np.append(words, position).astype(np.int64))
    notes = {"progress": asdict(progress), "trial": env.trial}
    save_checkpoint(path, optimiser.network, env.config, progress.steps, notes, state)


def restore_learner(saved: Checkpoint, optimiser: Optimiser) -> Progress:
    """Put back the weights and the optimiser's moments."""
    if saved.network.blueprint != optimiser.network.blueprint or "progress" not in saved.metadata:
        raise BattleshipError(f"{saved.path} is not the resume state of this run's config.json.")
    optimiser.network.load_state_dict(saved.network.state_dict())
    stored = optimiser.method.state_dict()
    for key, tensor in saved.state.items():
        if key.startswith("optimiser/"):
            _, index, name = key.split("/")
            stored["state"].setdefault(int(index), {})[name] = tensor
    optimiser.method.load_state_dict(stored)
    return parse(Progress, saved.metadata["progress"])


def restore_games(saved: Checkpoint, env: TrainingEnv) -> None:
    """Put back the games in progress and the random generators."""
    try:
        for name, array in env.engine.state.items():
            array.view(np.uint8)[:] = saved.state[f"games/{name}"].numpy()
        env.trial = saved.metadata["trial"]
        torch.set_rng_state(saved.state["random/torch"])
        *words, position = saved.state["random/numpy"].tolist()
        np.random.set_state(("MT19937", np.array(words, np.uint32), position, 0, 0.0))  # noqa: NPY002
    except (KeyError, ValueError, RuntimeError):
        raise BattleshipError(f"{saved.path} does not fit this run's config.json.") from None
    if "random/cuda" in saved.state and torch.cuda.is_available():
        torch.cuda.set_rng_state(saved.state["random/cuda"])
