"""`battleship record`: write a player's games as a Minari dataset."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Game, Settings, play_games
from battleship.arena.schedule import play_maps
from battleship.commands.evaluate import GameCount, Timeout, Workers
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config, read_flags
from battleship.compose.overrides import Overrides
from battleship.envs import BattleshipEnv
from battleship.envs.rewards import why_no_value
from battleship.game.board import Board
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import Rules
from battleship.players.lineup import line_up
from battleship.players.names import PlayerLike
from battleship.support import console
from battleship.support.code import Code, CodeLike
from battleship.support.console import say
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import user_path
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.seeds import derive_seed

BLOCK = 1000  # games that are dealt and played at a time
REFERENCE_GAMES = 100  # behind each end of the scale of normalised scores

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
        """Those of the `Battleship-v1` that the data stands for."""
        parts = {"obs": self.obs, "reward": self.reward, "placer": self.placer}
        return {"rules": asdict(self.env), **parts}


def _compose(overrides: Overrides, lookup: Lookup, /, **keys: Any) -> RecordConfig:
    """The config, in which `shaped` has only the terms that hold for these games."""
    config = parse(RecordConfig, compose_data("record", overrides, lookup, **keys))
    terms = config.reward if isinstance(config.reward, dict) else {}
    holds = {
        "no_value": terms.get("potential") and why_no_value(config.env),
        "other_odds": terms.get("luck_free") and config.placer not in (None, config.env.placement),
    }
    if conditions := frozenset(name for name in holds if holds[name]):
        lookup = replace(lookup, conditions=conditions)
        config = parse(RecordConfig, compose_data("record", overrides, lookup, **keys))
    return config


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
            settings, shown = Settings(seed, workers=config.workers), advance if progress else None
            with global_generators_kept():
                games = play_maps({name: make}, [maps], settings, shown)[name].games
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
            `seed`. `obs` is `deduced` by default, and `reward` is `hits`.

    Returns:
        Arrays with a row for each step, game after game: `observations` and `masks` from before
        the shot, and `actions`, `rewards`, `terminations` and `truncations`.

    Example:
        ```python
        data = battleship.record("density", games=10, env="small", obs="raw")
        data["observations"].shape  # (steps, 4, 6, 6)
        ```
    """
    config = _compose(overrides, Lookup(config_dir), player=player, games=games, **keys)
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


def _reference_return(config: RecordConfig, player: str) -> float:
    """A built-in player's mean return. It is the same for every dataset of one env."""
    env = BattleshipEnv(config.env, "grid", config.reward, placer=config.placer)
    maps = MapSet.generate(REFERENCE_GAMES, 0, config.env, "reference", config.placer).boards
    games = zip(maps, play_games(player, maps), strict=True)
    return float(np.mean([replay(env, *pair)["rewards"].sum() for pair in games]))


def _metadata(config: RecordConfig) -> dict[str, Any]:
    about: dict[str, Any] = {
        "algorithm_name": config.player,
        "description": f"Games of {config.player}, recorded with seed={config.seed}.",
    }
    low, high = (_reference_return(config, player) for player in ("random", "density"))
    if low != high:  # or no scale can be made of them
        about |= {"ref_min_score": low, "ref_max_score": high}
        about["num_episodes_average_score"] = REFERENCE_GAMES
    return about


def run(overrides: list[str]) -> None:
    load_config("record", RecordConfig, overrides)  # it answers --cfg and the like
    flags = read_flags(overrides)
    config = _compose(flags.overrides, flags.lookup)
    if not config.out:
        raise BattleshipError("Say where to write the dataset, such as out=datasets/champion-v0.")
    if not (find_spec("minari") and find_spec("h5py")):
        raise BattleshipError('This needs Minari. Install it with: pip install ".[minari]"')
    from battleship.experiments import dataset

    out = user_path(config.out)
    dataset.check_folder(out)
    env, games = BattleshipEnv(**config.env_arguments), play(config)
    games = chain([next(games)], games)  # a player that fails at once leaves no folder
    episodes = (dataset.episode(board, replay(env, board, game)) for board, game in games)
    storage = dataset.write(out, env, config.env_arguments, _metadata(config), episodes)
    say(f"Wrote {storage.total_episodes:,} games, with {storage.total_steps:,} steps, to {out}")
    say(f"Open them with: minari.load_dataset({str(out.absolute())!r})")
