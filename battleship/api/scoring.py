"""`battleship.evaluate`, and the scores that it returns."""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from battleship.api.compose import GROUPS, Lookup, compose_data
from battleship.api.overrides import Keywords
from battleship.arena import evaluation, tables
from battleship.arena.mapsets import MapSet, find_map_files, roll_die
from battleship.arena.results import Results
from battleship.arena.schedule import Settings
from battleship.game.board import Board
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import Rules
from battleship.players.lineup import line_up, unused_name
from battleship.players.names import PlayerLike
from battleship.players.recipes import Recipe
from battleship.support import console
from battleship.support.code import Code, CodeLike
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.workers import rare_collections, stop_workers

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_PLAYERS = ("random", "hunt_target", "density")
DEFAULT_GAMES = 1000

GameCount = Annotated[int, Field(ge=1, le=1_000_000)]
Timeout = Annotated[float, Field(gt=0, le=86_400)]
Workers = Annotated[int, Field(ge=1, le=1024)] | None


@dataclass(frozen=True)
class ArenaConfig:
    """The keys that `evaluate` and `duel` share. From Python, players may also be objects."""

    env: Rules
    ckpt: tuple[Any, ...]
    players: tuple[PlayerLike, ...] | None
    names: tuple[str, ...]
    code: tuple[CodeLike, ...]
    seed: int | None
    symmetry: bool | None
    max_turns: Annotated[int, Field(ge=1, le=30_000)] | None  # Histories counts turns in 16 bits
    timeout: Timeout
    workers: Workers
    backend: Literal["local", "ray"]
    maps: tuple[Any, ...] | None  # paths and patterns, or boards
    placer: tuple[PlacerLike, ...] | None
    games: GameCount | None
    series: GameCount | None

    def __post_init__(self) -> None:
        if self.maps and self.placer:
            raise BattleshipError("placer= deals fresh maps. Leave it out, or leave out maps=.")

    def settings(self) -> Settings:
        """How the games are played."""
        how = self.seed or 0, self.max_turns, self.workers, self.backend
        return Settings(*how, series=self.series)

    @property
    def fresh_games(self) -> int:
        """How many maps to deal. By default they make whole series, and at least two."""
        series = self.series or 1
        return self.games or max(-(-DEFAULT_GAMES // series), 2) * series

    def entrants(self, default: Sequence[str] = ()) -> dict[str, Recipe]:
        """The checkpoints and then the players, by name."""
        players = default if self.players is None else self.players
        how = (self.symmetry, self.timeout, Code.of(self.code), self.names)
        return line_up(players, self.env, self.ckpt, *how)


@dataclass(frozen=True)
class EvaluateConfig(ArenaConfig):
    out: str | None
    overwrite: bool
    reference: PlayerLike
    draw: bool
    explain: bool
    adjust: bool


@dataclass(frozen=True)
class Scores:
    """What an evaluation found. `results` is the content of results.json."""

    evaluation: evaluation.Evaluation

    @property
    def results(self) -> Results:
        return self.evaluation.results

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each player, by name, with the columns of results.json."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.results.players)).set_index("name")

    @property
    def turns(self) -> "pd.DataFrame":
        """A row for each map, and a column for each player."""
        import pandas as pd

        return pd.DataFrame({record.name: record.turns for record in self.evaluation.records})

    def __repr__(self) -> str:
        with console.captured() as text:
            tables.print_results(self.results)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        with console.captured(as_html=True) as text:
            tables.print_results(self.results)
        return text.getvalue()


def _map_sets(config: EvaluateConfig) -> list[MapSet]:
    seed = config.seed or 0
    if not config.maps:
        if config.draw:
            raise BattleshipError("draw=true needs files to pick from, such as maps=testRuns.")
        placers = dict.fromkeys(as_placer(placer, config.env) for placer in config.placer or ())
        sets = [
            MapSet.generate(config.fresh_games, seed, config.env, placer=placer)
            for placer in placers or [None]
        ]
        names = Counter(maps.path for maps in sets)
        return [
            replace(maps, path=f"{maps.path} #{seat + 1}") if names[maps.path] > 1 else maps
            for seat, maps in enumerate(sets)
        ]
    if config.games:
        raise BattleshipError("games= counts built-in maps. Leave it out, or leave out maps=.")
    if all(isinstance(board, Board) for board in config.maps):
        return [MapSet.of("given", [Board(board.ships, config.env) for board in config.maps])]
    files = find_map_files([os.fspath(pattern) for pattern in config.maps])
    if config.draw:
        roll = roll_die(len(files), seed)
        console.say(f"The die shows {roll} of {len(files)}: {files[roll - 1]} (seed={seed})")
        files = [files[roll - 1]]
    return [MapSet.load(file, config.env) for file in files]


def _reference(config: EvaluateConfig, players: dict[str, Recipe]) -> tuple[str, Recipe] | None:
    if not config.reference:
        return None
    if isinstance(config.reference, str) and config.reference in players:
        return config.reference, players[config.reference]
    alone = replace(config, players=(config.reference,), ckpt=(), names=())
    name, recipe = alone.entrants().popitem()
    # It may be among the players under another name.
    return next((item for item in players.items() if item[1] == recipe), None) or (
        unused_name(name, players),
        recipe,
    )


@rare_collections()
@global_generators_kept()  # a class that plays in this process has them seeded for each game
def score(
    config: EvaluateConfig, show: Callable[[Results], None] = lambda _: None, progress: bool = True
) -> Scores:
    """Play the games, `show` the results, and write any files."""
    if config.players == () and not config.ckpt:
        raise BattleshipError("There is nobody to score. Give ckpt= or players=.")
    if config.out == "":
        raise BattleshipError("out= is empty. Name a folder, or leave it out.")
    if config.draw and config.seed is None:
        config = replace(config, seed=secrets.randbelow(10**9))
    try:
        return _score(config, show, progress)
    finally:
        stop_workers()


def _score(config: EvaluateConfig, show: Callable[[Results], None], progress: bool) -> Scores:
    map_sets, players = _map_sets(config), config.entrants(DEFAULT_PLAYERS)
    reference = _reference(config, players)
    out = user_path(config.out) if config.out else None
    settings = replace(config.settings(), explain=config.explain, adjust=config.adjust, journal=out)
    if out:
        from battleship.arena import folder  # loads matplotlib

    with folder.reserve(out, config.overwrite) if out else nullcontext():
        with console.progress_bar() if progress else nullcontext() as bar:
            played = evaluation.evaluate(players, map_sets, settings, reference, bar)
        try:
            show(played.results)
        finally:  # a closed pipe must not cost the files
            if out:
                folder.save(played, out)
    return Scores(played)


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def evaluate(
    players: PlayerLike | Sequence[PlayerLike] | Mapping[str, PlayerLike] = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Scores:
    """Score players on the same maps. The keywords are the keys of `battleship evaluate`.

    A player is a name, a path, a run, a class or an instance; a dict gives each its name. `maps`
    may also be a list of boards, and `placer` a function. If every run given was trained for the
    same rules, those apply.
    """
    keys |= overrides or {}
    if isinstance(players, Mapping):
        if "ckpt" in keys or "names" in keys:
            raise BattleshipError("A dict names the players. Put ckpt= in it, and drop names=.")
        keys["names"], players = list(players), list(players.values())
    keys["players"] = players
    lists = [key for key in ("players", "ckpt", "maps", "code", "names", "placer") if key in keys]
    objects: dict[str, Any] = {
        key: _listed(value) for key in lists if (value := keys.pop(key)) is not None
    }
    if "reference" in keys:
        objects["reference"] = keys.pop("reference")
    entrants = (*objects.get("players", ()), *objects.get("ckpt", ()))
    runs = [each for each in entrants if isinstance(each, os.PathLike) and hasattr(each, "config")]
    trained_for = {run.config.env for run in runs}
    keywords = Keywords(GROUPS)
    if len(trained_for) == 1 and not {"env", "rules"} & keys.keys():
        keywords.add("env", *trained_for)
    for key, value in keys.items():
        keywords.add(key, value)
    data = compose_data("evaluate", keywords.overrides, Lookup(config_dir))
    return score(parse(EvaluateConfig, data | objects), progress=progress)
