"""`battleship record`: write a player's games as a Minari dataset."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

import gymnasium

from battleship.api.recording import Arrays, RecordConfig, play, replay
from battleship.cli.config import load_config
from battleship.envs import BattleshipEnv
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file, user_path

HELP = """
usage: battleship record player=X out=DIR [key=value ...]

Write a player's games as a Minari dataset, for offline RL and imitation. The maps come from a
stream that neither training nor scoring uses. Ctrl-C leaves a dataset of the games written so far.

  player=X       anything that `battleship evaluate` takes, a checkpoint too
  out=DIR        a new folder; Minari wants its name to end in a version, such as -v0
  games=1000
  obs=deduced    the observation, as in training
  reward=shaped
  env=contest    the rules
  placer=NAME    what deals the maps
  seed=0

code, timeout and workers are as in evaluate.

examples:
  battleship record player=champion games=1000 out=datasets/champion-v0
  battleship record player=runs/first obs=raw out=datasets/first-v0
"""

BATCH = 20  # games held in memory, and then written together


def _write(episodes: Iterator[Arrays], env: BattleshipEnv, config: RecordConfig, out: Path) -> Any:
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    def buffer(arrays: Any) -> EpisodeBuffer:
        return EpisodeBuffer(infos={"action_mask": arrays.pop("masks").view("int8")}, **arrays)

    episodes = chain([next(episodes)], episodes)  # a player that fails at once leaves no folder
    folder = out.absolute() / "data"  # Minari fails on a relative path
    folder.mkdir(parents=True)
    spec = replace(gymnasium.spec("Battleship-v0"), kwargs=config.env_arguments)
    storage = MinariStorage.new(folder, env.observation_space, env.action_space, spec)
    name = re.sub(r"[^-\w]", "_", out.resolve().name)
    storage.update_metadata(
        {
            "dataset_id": name if re.fullmatch(r".+-v\d+", name) else f"{name}-v0",
            "algorithm_name": config.player,
            "description": f"Games of {config.player}, recorded with seed={config.seed}.",
            "minari_version": minari.__version__,
        }
    )
    while batch := list(islice(episodes, BATCH)):
        storage.update_episodes(map(buffer, batch))
    return storage


def run(overrides: list[str]) -> None:
    config = load_config("record", RecordConfig, overrides)
    if not config.out:
        raise BattleshipError("Say where to write the dataset, such as out=datasets/champion-v0.")
    if not (find_spec("minari") and find_spec("h5py")):
        raise BattleshipError('This needs Minari. Install it with: pip install ".[minari]"')
    out = user_path(config.out)
    if out.is_dir() and any(out.iterdir()):
        raise BattleshipError(f"{out} is not empty. Choose another folder, or delete it.")
    new_file(out / "data", overwrite=False)
    env = BattleshipEnv(**config.env_arguments)
    try:
        storage = _write((replay(env, *pair) for pair in play(config)), env, config, out)
    except OSError as error:  # h5py's names no file
        raise BattleshipError(f"Cannot write {out}: {error.strerror or error}") from None
    say(f"Wrote {storage.total_episodes:,} games, with {storage.total_steps:,} steps, to {out}")
    say(f"Open them with: minari.load_dataset({str(out.absolute())!r})")
