"""`battleship evaluate`: score checkpoints and players on the same maps."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from battleship.arena import tables
from battleship.arena.evaluation import evaluate
from battleship.arena.mapsets import MapSet, find_map_files, roll_die
from battleship.arena.schedule import Settings
from battleship.cli.config import load_config
from battleship.game.rules import Rules
from battleship.players.lineup import line_up
from battleship.players.names import BASELINES
from battleship.support import console
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.workers import rare_collections

HELP = f"""
usage: battleship evaluate [key=value ...]

Score players on the same maps and print one table. Nothing is written without out=.

  ckpt=PATH          a checkpoint, a run folder, pretrained/<name>, or a [list,of,them]
  players=[A,B]      default: random, hunt_target and density. Each is a checkpoint,
                     FILE.py:CLASS, 'cmd:COMMAND' or one of
                     {", ".join(BASELINES)}
  maps=PATH          a map file, a folder, a pattern or a list; default: built-in maps
  games=1000         how many built-in maps
  env=contest        the rules; change single ones with env.sinks=named and so on
  seed=0             for the players, the built-in maps and the draw
  out=DIR            write results.json, games.csv, the replays and two plots
  overwrite=false    let out= replace earlier results
  reference=density  the player that differences are taken from, or null
  draw=false         roll a die to pick one of the map files, and name the winner
  explain=false      add turns spent hunting and finishing, and the hit chance given up
  symmetry=BOOL      average networks over the board's symmetries; default: as trained
  max_turns=N        where a game is stopped; default: ten times the cells
  timeout=5          seconds that your own strategy may take for a move
  workers=N          processes; default: all cores. The results don't depend on it
  backend=local      or ray, for the cluster at RAY_ADDRESS

examples:
  battleship evaluate ckpt=pretrained/ppo maps=testRuns/run1.json out=results
  battleship evaluate 'players=[my_bot.py:MyBot,parity]' explain=true
  battleship evaluate 'players=[cmd:node bot.js,density]' 'maps=testRuns/run*.json' draw=true
"""

DEFAULT_PLAYERS = ("random", "hunt_target", "density")
DEFAULT_GAMES = 1000

GameCount = Annotated[int, Field(ge=1, le=1_000_000)]


@dataclass(frozen=True)
class ArenaConfig:
    """The keys that `evaluate` and `duel` share."""

    env: Rules
    ckpt: tuple[str, ...]
    players: tuple[str, ...] | None
    seed: int
    symmetry: bool | None
    max_turns: Annotated[int, Field(ge=1, le=30_000)] | None  # Histories counts turns in 16 bits
    timeout: Annotated[float, Field(gt=0, le=86_400)]
    workers: Annotated[int, Field(ge=1, le=1024)] | None
    backend: Literal["local", "ray"]

    def settings(self, explain: bool = False) -> Settings:
        return Settings(self.seed, self.max_turns, self.workers, self.backend, explain)


@dataclass(frozen=True)
class EvaluateConfig(ArenaConfig):
    maps: tuple[str, ...] | None
    games: GameCount | None
    out: str | None
    overwrite: bool
    reference: str | None
    draw: bool
    explain: bool


def _map_sets(config: EvaluateConfig) -> list[MapSet]:
    if not config.maps:
        if config.draw:
            raise BattleshipError("draw=true needs files to pick from, such as maps=testRuns.")
        return [MapSet.generate(config.games or DEFAULT_GAMES, config.seed, config.env)]
    if config.games:
        raise BattleshipError("games= counts built-in maps. Leave it out, or leave out maps=.")
    files = find_map_files(config.maps)
    if config.draw:
        roll = roll_die(len(files), config.seed)
        console.say(f"The die shows {roll} of {len(files)}: {files[roll - 1]}")
        files = [files[roll - 1]]
    return [MapSet.load(file, config.env) for file in files]


@rare_collections()
def run(overrides: list[str]) -> None:
    texts, lists = ["out", "reference"], ["ckpt", "players", "maps"]
    config = load_config("evaluate", EvaluateConfig, overrides, texts, lists)
    names = DEFAULT_PLAYERS if config.players is None else config.players
    if not names and not config.ckpt:
        raise BattleshipError("There is nobody to score. Give ckpt= or players=.")
    if config.out == "":
        raise BattleshipError("out= is empty. Name a folder, or leave it out.")
    map_sets = _map_sets(config)
    players = line_up(names, config.env, config.ckpt, config.symmetry, config.timeout)
    reference = None
    if config.reference in players:
        reference = config.reference, players[config.reference]
    elif config.reference:
        found = line_up([config.reference], config.env, (), config.symmetry, config.timeout)
        # A checkpoint may be among the players under a shorter name.
        listed = [item for item in players.items() if item[1] in found.values()]
        reference = listed[0] if listed else (config.reference, found.popitem()[1])

    out = user_path(config.out) if config.out else None
    if out:
        from battleship.arena import folder  # loads matplotlib

    with folder.reserve(out, config.overwrite) if out else nullcontext():
        with console.progress_bar() as progress:
            settings = config.settings(config.explain)
            evaluation = evaluate(players, map_sets, settings, reference, progress)
        try:
            tables.print_results(evaluation.results)
            if config.draw:
                tables.print_verdict(evaluation.results)
        finally:  # a closed pipe must not cost the files
            if out:
                folder.save(evaluation, out)
    if out:
        console.say(f"Wrote results.json, games.csv, the replays and the plots to {out}")
