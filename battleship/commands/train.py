"""`battleship train`: train an agent, resume a run or start a sweep."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from battleship.agents.config import TrainConfig
from battleship.compose.composing import PLAIN, Lookup
from battleship.compose.flags import answer_flags, read_flags
from battleship.compose.overrides import Overrides, key_of
from battleship.compose.sweeping import unswept
from battleship.experiments.run_spec import code_words, spec_from_overrides
from battleship.experiments.settling import compose_run
from battleship.experiments.sweep import run_sweep
from battleship.experiments.training import OnMetrics, TrainedRun, run_training, training_display
from battleship.game.rules import CONTEST, PRESETS
from battleship.support.code import CodeLike
from battleship.support.errors import BattleshipError


def train(
    *,
    overrides: Overrides = (),
    code: CodeLike = None,
    config_dir: str | os.PathLike[str] | None = None,
    config_name: str | None = None,
    progress: bool = True,
    on_metrics: OnMetrics | None = None,
    **keys: Any,
) -> TrainedRun:
    """Train an agent, as `battleship train` does.

    Args:
        overrides: Dotted keys, as a dict such as `{"agent.gamma": 0.9}` or as typed words.
        code: The files, classes or functions of a stored run's own parts.
        config_dir: A folder with config files of your own.
        config_name: Your primary config in that folder.
        progress: Whether to show a progress bar.
        on_metrics: Called as `on_metrics(step, metrics)` each time that the run logs, with a dict
            of numbers by TensorBoard tag.
        **keys: The command's keys. `network`, `obs`, `reward`, `agent` and `placer` take a name, a
            class or a function. `env` takes a preset's name, a dict, `Rules` or a list of them.

    Returns:
        The finished run, which can stand wherever a player can.

    Example:
        ```python
        run = battleship.train(env="small", steps=20_000)
        print(run.best, run.best_turns)
        ```
    """
    if not (on_metrics is None or callable(on_metrics)):
        raise BattleshipError("on_metrics takes a function of the step and a dict of metrics.")
    spec = spec_from_overrides(overrides, Lookup(config_dir, config_name), keys | {"code": code})
    with training_display(spec) if progress else nullcontext() as watch:
        return run_training(spec, watch, on_metrics)


def _command(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _launcher(command: str) -> list[str]:
    """The way to run a command that works where this one was typed."""
    script = Path(sys.argv[0]).with_name(f"{command}.py")
    if Path(sys.argv[0]).name == "train.py" and script.is_file():
        return ["python", str(script)]
    return ["battleship", command]


def _rules_words(config: TrainConfig) -> list[str]:
    """The overrides for a run's rules. Only a mix of presets can be named as a list."""
    names = {rules: name for name, rules in PRESETS.items()}
    envs = [config.env, *config.more_envs]
    if config.more_envs and all(rules in names for rules in envs):
        return [f"env=[{','.join(names[rules] for rules in envs)}]"]
    return config.env.overrides(CONTEST)


def _is_sweep(flags: Namespace) -> bool:
    """Hydra also sweeps where a config file or an override sets `hydra.mode` to MULTIRUN."""
    keys = {key_of(word) for word in flags.overrides}
    if flags.multirun or flags.run or "resume" in keys:
        return flags.multirun
    if flags.lookup == PLAIN and not {"experiment", "hydra.mode"} & keys:
        return False
    return unswept(flags.overrides, flags.lookup).asks_for_a_sweep


def run(arguments: list[str]) -> int:
    flags = read_flags(arguments)
    answer_flags("train", flags, compose_run)
    if _is_sweep(flags):
        return run_sweep(flags.overrides, flags.lookup)
    spec = spec_from_overrides(flags.overrides, flags.lookup)
    config = spec.config

    from battleship.agents.training.run import Stopped

    try:
        with training_display(spec) as watch:
            trained = run_training(spec, watch)
    except Stopped as stop:
        print("Stopped and saved. Go on with:")
        print(" ", _command(*_launcher("train"), f"resume={stop.folder}", *spec.resume_words()))
        return 128 + stop.number
    maps = []
    if config.placer:
        maps = [f"placer={config.placer}"]
    elif config.env == CONTEST and Path("testRuns/run1.json").exists():
        maps = ["maps=testRuns/run1.json"]
    print(
        f"Trained for {trained.steps:,} steps. Best: {trained.best_turns:.2f} turns "
        f"on {config.validation.games:,} validation maps.\nScore it, and see its curves:"
    )
    code = code_words([config.network, config.obs])
    scoring = [f"ckpt={trained.best}", *code, *maps, *_rules_words(config)]
    print(" ", _command(*_launcher("evaluate"), *scoring))
    print(" ", _command("tensorboard", "--logdir", str(trained.folder / "tensorboard")))
    return 0
