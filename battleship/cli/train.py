"""`battleship train`: train an agent, resume a run or start a sweep."""

import os
import shlex
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from battleship.agents.catalog import BEST
from battleship.agents.config import TrainConfig
from battleship.agents.run_folder import read_config
from battleship.cli.config import compose_data, protect
from battleship.cli.train_display import ProgressDisplay
from battleship.game.rules import CONTEST
from battleship.players import make_player
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse

if TYPE_CHECKING:
    from battleship.agents.run import RunSummary

HELP = """
usage: battleship train [key=value ...]        (or: python train.py ...)

Train an agent into a new run folder. docs/training.md lists every key.

  agent=ppo        ppo, dqn or distill; change single settings with agent.gamma=0.9 and so on
  reward=shaped    shaped, sparse or classic; single terms with reward.sink=2
  obs=deduced      raw, grid, ships, deduced or belief
  network=span     span, line, cnn or mlp
  env=contest      contest, named, natural or small; single rules with env.width=8
  experiment=NAME  a ready set of overrides, such as quick, design1, curriculum or reveal
  steps=N  seed=0  device=auto  threads=N
  out=DIR          the run folder; by default a new one under runs/
  init=CHECKPOINT  start from these weights
  resume=DIR       go on with a run that was stopped
  -m               sweep over comma-separated values; see docs/sweeps.md

examples:
  battleship train agent=ppo reward=shaped
  battleship train agent=dqn steps=1e6 out=runs/dqn
  battleship train resume=runs/dqn
  battleship train -m seed=0,1,2 reward=shaped,sparse
"""

TEXT_KEYS = ("out", "init", "agent.teacher")
RESUME_KEYS = ("steps", "device", "threads", "save_seconds")  # what a resumed run may change


def _command(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _launcher(command: str) -> list[str]:
    """The way to run a command that works where this one was typed."""
    script = Path(sys.argv[0]).with_name(f"{command}.py")
    if Path(sys.argv[0]).name == "train.py" and script.is_file():
        return ["python", str(script)]
    return ["battleship", command]


def _compose(overrides: list[str]) -> TrainConfig:
    return parse(TrainConfig, compose_data("train", protect(overrides, TEXT_KEYS)))


def _resumed(overrides: list[str]) -> TrainConfig:
    changes = dict(override.partition("=")[::2] for override in overrides)
    config = read_config(changes.pop("resume"))
    if fixed := [key for key in changes if key not in RESUME_KEYS]:
        raise BattleshipError(
            f"A resumed run keeps its config, so {fixed[0]} cannot be set. "
            "To change it, start a new run with init=<checkpoint>."
        )
    typed = _compose([f"{key}={value}" for key, value in changes.items()])
    return parse(TrainConfig, asdict(config) | {key: getattr(typed, key) for key in changes})


def train_from_data(data: dict[str, Any]) -> "RunSummary":
    """One job of a sweep: train on composed data, or resume the folder in its `resume`."""
    from battleship.agents.run import train

    data = dict(data)
    resume = data.pop("resume", None)
    config = read_config(resume) if resume else parse(TrainConfig, data)
    return train(config, make_player, resume=bool(resume))


def run(overrides: list[str]) -> int:
    plain = [override for override in overrides if override not in ("-m", "--multirun")]
    if plain != overrides:
        from battleship.cli.sweep import run_sweep

        return run_sweep(plain)
    resume = any(override.startswith("resume=") for override in overrides)
    config = _resumed(overrides) if resume else _compose(overrides)

    from battleship.agents.run import Stopped, train  # torch takes seconds; typos fail before it

    try:
        with ProgressDisplay(config.steps) as display:
            summary = train(config, make_player, display.show, resume)
    except Stopped as stop:
        print("Stopped and saved. Go on with:")
        print(" ", _command(*_launcher("train"), f"resume={stop.folder}"))
        return 128 + stop.number
    maps = ["maps=testRuns/run1.json"] * (
        config.env == CONTEST and Path("testRuns/run1.json").exists()
    )
    print(
        f"Trained for {summary.steps:,} steps. Best: {summary.best_turns:.2f} turns "
        f"on {config.validation.games:,} validation maps.\nScore it, and see its curves:"
    )
    checkpoint, rules = f"ckpt={summary.folder / BEST}", config.env.overrides(CONTEST)
    print(" ", _command(*_launcher("evaluate"), checkpoint, *maps, *rules))
    print(" ", _command("tensorboard", "--logdir", str(summary.folder / "tensorboard")))
    return 0
