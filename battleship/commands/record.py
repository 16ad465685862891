"""`battleship record`: write a player's games as a Minari dataset."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Game
from battleship.arena.schedule import Entry, Settings, play_entries
from battleship.commands.evaluate import GameCount, Timeout, Workers
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config
from battleship.compose.overrides import Overrides
from battleship.envs import BattleshipEnv
from battleship.game.board import Board
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import Rules
from battleship.players.lineup import line_up
from battleship.players.names import PlayerLike
from battleship.support import console
from battleship.support.code import Code, CodeLike
from battleship.support.console import say
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import new_file, user_path
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.seeds import derive_seed

BLOCK = 1000  # games that are dealt and played at a time

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class RecordConfig:
    env: Rules
    obs: Any
    reward: Any
    player: PlayerLike
    games: GameCount
    seed: int
    placer: PlacerLike
    code: tuple[CodeLike, ...]
    timeout: Timeout
    workers: Workers
    out: str | None

    @property
    def env_arguments(self) -> dict[str, Any]:
        """Those of the `Battleship-v0` that the data stands for."""
        parts = {"obs": self.obs, "reward": self.reward, "placer": self.placer}
        return {"rules": asdict(self.env), **parts}


def play(config: RecordConfig, progress: bool = True) -> Iterator[tuple[Board, Game]]:
    """Each map with its game, from a stream that neither training nor scoring draws on."""
    if config.player is None:
        raise BattleshipError("Say whose games to record, such as player=champion.")
    rules, code = config.env, Code.of(config.code)
    [(name, make)] = line_up([config.player], rules, timeout=config.timeout, code=code).items()
    placer, faults, shots = as_placer(config.placer, rules), list[str | None](), 0
    with console.progress_bar() as bar:
        for done in range(0, config.games, BLOCK):

            def advance(_: str, games: int, __: int, done: int = done) -> None:
                bar(name, done + games, config.games)

            seed, count = derive_seed(config.seed, done), min(BLOCK, config.games - done)
            maps = MapSet.generate(count, seed, rules, "recording", placer)
            entry, settings = Entry(name, make, [maps]), Settings(seed, workers=config.workers)
            with global_generators_kept():
                games = play_entries([entry], settings, advance if progress else None)[0].games
            faults += [game.fault for game in games if not game.finished]
            shots += sum(len(game.cells) for game in games)
            if not shots:
                raise BattleshipError(f"{name} fired no shot to record: {faults[0]}")
            yield from (pair for pair in zip(maps.boards, games, strict=True) if pair[1].cells)
    if faults:
        warn(
            f"{name} did not finish {len(faults):,} of {config.games:,} games. Their shots end "
            f"with a truncation. The first: {faults[0]}"
        )


def replay(env: BattleshipEnv, board: Board, game: Game) -> Arrays:
    """A game as the env shows and pays it. `observations` and `masks` include the final ones."""
    first, info = env.reset(options={"map": board})
    seen, rewards, won, _, infos = zip(*map(env.step, game.cells), strict=True)
    truncations = np.zeros(len(won), dtype=np.bool_)
    truncations[-1] = not won[-1]
    return {
        "observations": np.stack([first, *seen]),
        "actions": np.array(game.cells, dtype=np.int64),
        "rewards": np.array(rewards, dtype=np.float32),
        "terminations": np.array(won),
        "truncations": truncations,
        "masks": np.array([each["action_mask"] for each in (info, *infos)], dtype=np.bool_),
    }


def record(
    player: PlayerLike,
    games: int = 1000,
    *,
    overrides: Overrides = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Arrays:
    """Let a player play on maps that no evaluation uses, and return every step.

    Args:
        player: Anything that `evaluate` takes: a name, a path, a run, a class or an instance.
        games: How many games to play.
        overrides: Further keys, as on the command line.
        config_dir: A folder with configs of your own.
        progress: Whether to show a progress bar.
        **keys: The keys of `battleship record`, such as `env`, `obs`, `reward`, `placer` and
            `seed`. `obs` is `deduced` by default, and `reward` is `shaped`.

    Returns:
        Arrays with a row for each step, game after game: `observations` and `masks` from before
        the shot, and `actions`, `rewards`, `terminations` and `truncations`.

    Example:
        ```python
        data = battleship.record("density", games=10, env="small", obs="raw")
        data["observations"].shape  # (steps, 4, 6, 6)
        ```
    """
    data = compose_data("record", overrides, Lookup(config_dir), player=player, games=games, **keys)
    config = parse(RecordConfig, data)
    if config.out is not None:
        raise BattleshipError("record() returns arrays. To write a dataset, run battleship record.")
    env = BattleshipEnv(**config.env_arguments)
    played = list(play(config, progress))
    steps, start = sum(len(game.cells) for _, game in played), 0
    arrays: Arrays = {}  # filled in place, since joining the games would need twice the memory
    for board, game in played:
        end = start + len(game.cells)
        for key, rows in replay(env, board, game).items():
            if key not in arrays:
                arrays[key] = np.empty((steps, *rows.shape[1:]), rows.dtype)
            arrays[key][start:end] = rows[: end - start]
        start = end
    return arrays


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
