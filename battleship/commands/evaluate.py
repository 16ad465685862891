"""`battleship evaluate`: score checkpoints and players on the same maps."""

import os
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from battleship.arena import evaluation, tables
from battleship.arena.folder import reserve, save
from battleship.arena.journal import Journal, Mode
from battleship.arena.mapsets import MapSet, find_map_files, roll_die
from battleship.arena.referee import Illegal, Settings
from battleship.arena.results import Results
from battleship.arena.spec import PlayerSpec
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config
from battleship.compose.overrides import Overrides
from battleship.game.board import Board
from battleship.game.placers import PlacerLike
from battleship.game.rules import Rules
from battleship.players.lineup import line_up, unused_name
from battleship.players.names import PlayerLike
from battleship.players.placing import find_placer
from battleship.players.program import SCRIPTS
from battleship.support import console
from battleship.support.code import Code, CodeLike
from battleship.support.console import say
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import user_path
from battleship.support.generators import global_generators_kept
from battleship.support.parts import wanted
from battleship.support.schema import parse
from battleship.support.tables import Block, Printed
from battleship.support.workers import rare_collections, stop_workers

if TYPE_CHECKING:
    import pandas as pd

Players = PlayerLike | Sequence[PlayerLike] | Mapping[str, PlayerLike]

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
    illegal: Illegal
    game_timeout: Timeout | None
    out: str | None
    overwrite: bool
    resume: bool

    def __post_init__(self) -> None:
        if self.maps and self.placer:
            raise BattleshipError("placer= deals fresh maps. Leave it out, or leave out maps=.")
        if self.out == "":
            raise BattleshipError("out= is empty. Name a folder, or leave it out.")
        if self.resume and not self.out:
            raise BattleshipError("resume=true needs the out= of the interrupted run.")

    @property
    def folder(self) -> Path | None:
        """Where the results go."""
        return user_path(self.out) if self.out else None

    def settings(self) -> Settings:
        """How the games are played. Each setting that has a key of its name takes its value."""
        keys = wanted(Settings, **vars(self))
        return replace(Settings(**keys), seed=self.seed or 0)

    def journal(self) -> Journal:
        """The games that an interrupted run has left in `out`."""
        mode: Mode = "restart" if self.overwrite else "refuse"
        return Journal(self.folder, "resume" if self.resume else mode)

    @property
    def fresh_games(self) -> int:
        """How many maps to deal. By default they make whole series, and at least two."""
        series = self.series or 1
        return self.games or max(-(-DEFAULT_GAMES // series), 2) * series

    def entrants(
        self, default: Sequence[str] = (), hidden: tuple[Path, ...] = ()
    ) -> dict[str, PlayerSpec]:
        """The checkpoints and then the players, by name."""
        players = default if self.players is None else self.players
        timeout = min(self.timeout, self.game_timeout or self.timeout)
        how = (self.symmetry, timeout, Code.of(self.code), self.names, hidden)
        entrants = line_up(players, self.env, self.ckpt, *how)
        for name, spec in entrants.items():
            if self.series and spec.kind == "class" and spec.words[0].endswith(SCRIPTS):
                warn(
                    f"{name} gets a new instance for each map, as in the contest. Only its "
                    "static fields last through a series."
                )
        return entrants


@dataclass(frozen=True)
class EvaluateConfig(ArenaConfig):
    reference: PlayerLike
    draw: bool
    explain: bool
    adjust: bool
    more_envs: tuple[Rules, ...] = ()  # after the first, in `env=[small,contest]`


@dataclass(frozen=True, repr=False)
class Scores(Printed):
    """What an evaluation found. `results` is the content of results.json."""

    evaluation: evaluation.Evaluation
    drawn: bool = False  # the contest's draw, which names a winner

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

    def blocks(self) -> Iterator[Block]:
        yield from tables.evaluation_blocks(self.results)
        if self.drawn:
            yield from tables.verdict_blocks(self.results)


class ScoresByRules(Printed, dict[str, Scores]):
    """The `Scores` under each of several rules, by their names."""

    @property
    def table(self) -> "pd.DataFrame":
        """Their tables one below another, indexed by `env` and `name`."""
        import pandas as pd

        return pd.concat({name: scores.table for name, scores in self.items()}, names=["env"])

    def blocks(self) -> Iterator[Block]:
        for scores in self.values():
            yield from scores.blocks()
            yield tables.GAP
        yield from tables.by_rules_blocks({name: scores.results for name, scores in self.items()})


def _map_sets(config: EvaluateConfig) -> list[MapSet]:
    seed = config.seed or 0
    if not config.maps:
        if config.draw:
            raise BattleshipError("draw=true needs files to pick from, such as maps=testRuns.")
        placers = dict.fromkeys(
            find_placer(p, config.env, config.timeout) for p in config.placer or ()
        )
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


def _reference(
    config: EvaluateConfig, players: dict[str, PlayerSpec]
) -> tuple[str, PlayerSpec] | None:
    if not config.reference:
        return None
    if isinstance(config.reference, str) and config.reference in players:
        return config.reference, players[config.reference]
    alone = replace(config, players=(config.reference,), ckpt=(), names=())
    name, spec = alone.entrants().popitem()
    # It may be among the players under another name.
    twin = next((other for other in players if players[other] == spec), None)
    return twin or unused_name(name, players), spec


def _by_rules(config: EvaluateConfig) -> dict[str, EvaluateConfig]:
    """An evaluation for each of the rules. Several each get a folder inside `out`."""
    configs = {}
    for rules in (config.env, *config.more_envs):
        name, out = tables.rules_name(rules), config.out
        if config.folder and config.more_envs:
            out = str(config.folder / "_".join(re.findall(r"[\w-]+", name.replace("env.", ""))))
        configs[name] = replace(config, env=rules, more_envs=(), out=out)
    return configs


@rare_collections()
@global_generators_kept()  # a class that plays in this process has them seeded for each game
def score(
    config: EvaluateConfig, show: bool = False, progress: bool = True
) -> Scores | ScoresByRules:
    """Play the games, perhaps `show` the results, and write any files."""
    if config.players == () and not config.ckpt:
        raise BattleshipError("There is nobody to score. Give ckpt= or players=.")
    if config.draw and config.seed is None:
        config = replace(config, seed=secrets.randbelow(10**9))
    configs, scores = _by_rules(config), ScoresByRules()
    # Every mistake shows before the first game.
    ready = {name: (_map_sets(c), c.entrants(DEFAULT_PLAYERS)) for name, c in configs.items()}
    journals = {name: each.journal() for name, each in configs.items()}
    with ExitStack() as stack:
        stack.callback(stop_workers)
        for name, each in configs.items():
            if not each.folder:
                continue
            # A run that was stopped between saving two folders may write the first again.
            map_sets, players = ready[name]
            what = replace(each.settings(), workers=None), each.env, [m.sha256 for m in map_sets]
            who = [(player, spec.fingerprint) for player, spec in players.items()]
            begun = journals[name].section(1, None, "begun", what, who)
            stack.enter_context(reserve(each.folder, config.overwrite or bool(begun.kept)))
            if config.more_envs:
                begun.add(0, True)
        for name, (map_sets, players) in ready.items():
            how = configs[name].settings(), _reference(configs[name], players)
            with console.progress_bar(progress) as bar:
                played = evaluation.evaluate(players, map_sets, *how, bar, journals[name])
            scores[name] = Scores(played, config.draw)
        result = scores if config.more_envs else scores[name]
        try:
            if show:
                result.show()
        finally:  # a closed pipe must not cost the files
            for name, each in configs.items():
                if each.folder:
                    save(scores[name].evaluation, each.folder)
            for journal in journals.values():
                journal.remove()
    return result


def with_players(players: Players, keys: dict[str, Any]) -> dict[str, Any]:
    """All the keys of a call of `evaluate` or `duel`. Runs for the same rules bring those rules."""
    if isinstance(players, Mapping):
        if "ckpt" in keys or "names" in keys:
            raise BattleshipError("A dict names the players. Put ckpt= in it, and drop names=.")
        keys["names"], players = list(players), list(players.values())
    given = players, keys.get("ckpt")
    entrants = [e for each in given for e in (each if isinstance(each, list | tuple) else [each])]
    runs = [each for each in entrants if isinstance(each, os.PathLike) and hasattr(each, "config")]
    trained_for = {run.config.env for run in runs}
    if len(trained_for) == 1 and not {"env", "rules"} & keys.keys():
        keys["env"] = trained_for.pop()
    return keys | {"players": players}


def evaluate(
    players: Players = None,
    *,
    overrides: Overrides = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Scores | ScoresByRules:
    """Score players on the same maps.

    Args:
        players: A name, a path, a run, a class or an instance; a list of them; or a dict that
            names them. If every run given was trained for the same rules, those apply.
        overrides: Dotted keys as a dict, or words as they are typed, such as `["games=4"]`.
        config_dir: A folder of your own configs.
        progress: Whether to show a progress bar.
        **keys: The keys of `battleship evaluate`. `maps` may also be a list of boards, and `placer`
            a function.

    Returns:
        The scores. `table` is a DataFrame by name, `turns` has each player's turns on each map, and
        `results` is the content of results.json. With a list for `env`, you get a dict of such
        scores by the rules' names, whose own `table` holds them all.

    Example:
        ```python
        scores = battleship.evaluate(["parity", "density"], games=200)
        print(scores.table[["mean", "ci95"]])
        ```
    """
    data = compose_data("evaluate", overrides, Lookup(config_dir), **with_players(players, keys))
    return score(parse(EvaluateConfig, data), progress=progress)


def run(overrides: list[str]) -> None:
    config = load_config("evaluate", EvaluateConfig, overrides)
    score(config, show=True)
    if config.out:
        where = f"folders in {config.folder}" if config.more_envs else config.folder
        say(f"Wrote results.json, games.csv, the replays and the plots to {where}")
