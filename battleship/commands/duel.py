"""`battleship duel`: let two players race, or several in a round robin."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from battleship.arena import tables
from battleship.arena.duel import Fleets, dealt_fleets, given_fleets, round_robin
from battleship.arena.evaluation import Evaluation
from battleship.arena.folder import FILES, duel_rows, reserve, save
from battleship.arena.journal import JOURNAL_FILE, SECRETS_FILE, Journal
from battleship.arena.mapsets import MapSet, find_map_files
from battleship.arena.results import DuelResults
from battleship.arena.spec import PlayerSpec
from battleship.commands.evaluate import ArenaConfig, Players, with_players
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config
from battleship.compose.overrides import Overrides
from battleship.game.board import Board
from battleship.game.mapfile import load_maps
from battleship.game.placer import Placer
from battleship.game.rules import Rules
from battleship.players.names import find_checkpoint_player, find_player
from battleship.players.placing import ProgramPlacer, find_placer, own_fleets
from battleship.players.process import can_hide_files
from battleship.support.code import Code
from battleship.support.console import Progress, progress_bar, say
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import new_file, user_path
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.signals import on_stop_signal
from battleship.support.tables import Block, Printed
from battleship.support.workers import interrupt, rare_collections, stop_workers

if TYPE_CHECKING:
    import pandas as pd

PATH = str | os.PathLike
SEED_BITS = 53  # too many to search through, and few enough for any reader of JSON


@dataclass(frozen=True)
class DuelConfig(ArenaConfig):
    extra_shot: bool
    plot: str | None


@dataclass(frozen=True, repr=False)
class Standings(Printed):
    """What a duel found. `results` is the content of duel.json."""

    evaluation: Evaluation

    @property
    def results(self) -> DuelResults:
        return cast(DuelResults, self.evaluation.results)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each player, by name and best first, with `win_rate`, `rating` and `turns`."""
        import pandas as pd

        table = pd.DataFrame(map(asdict, self.results.standings)).set_index("name")
        return table.assign(turns={player.name: player.mean for player in self.results.players})

    @property
    def games(self) -> "pd.DataFrame":
        """A row for each game of each pair, with the columns of games.csv."""
        import pandas as pd

        return pd.DataFrame(duel_rows(self.evaluation))

    def blocks(self) -> Iterator[Block]:
        return tables.duel_blocks(self.results)


def _pooled(side: Any, rules: Rules) -> MapSet:
    if not isinstance(side, PATH):
        return MapSet.of("given", [Board(board.ships, rules) for board in side])
    files = find_map_files([os.fspath(side)])
    return MapSet.of(os.fspath(side), [board for file in files for board in load_maps(file, rules)])


def _sources(config: DuelConfig, seats: int) -> tuple[list[Fleets | Placer], int]:
    """What `maps` or `placer` gives each seat to hide its ships with, and the number of games."""
    key, sides = ("maps", config.maps) if config.maps else ("placer", config.placer or (None,))
    if isinstance(sides[0], Board):
        sides = (sides,)
    if len(sides) not in (1, seats):
        raise BattleshipError(f"Give one {key}= for all, or {seats}: one for each player.")
    twins = [sides.index(side) for side in sides]  # equal sides share their maps
    made: dict[int, Fleets | Placer] = {}
    if config.maps:
        files = {seat: _pooled(sides[seat], config.env) for seat in set(twins)}
        shortest = min(files.values(), key=lambda maps: len(maps.boards))
        if (games := config.games or len(shortest.boards)) > len(shortest.boards):
            raise BattleshipError(f"games={games}, but {shortest.path} has fewer maps.")
        shared = seats if len(files) == 1 else 1
        made |= {seat: given_fleets(maps, games, shared) for seat, maps in files.items()}
    else:
        games = config.fresh_games
        for seat in set(twins):
            made[seat] = find_placer(sides[seat], config.env, config.timeout)
    return [made[twins[seat % len(sides)]] for seat in range(seats)], games


def _users_entrants(config: DuelConfig) -> list[PlayerSpec]:
    """The players and placing programs that run users' code. None of it is run yet."""
    code = Code.of(config.code)
    programs = [p for p in config.placer or () if isinstance(p, str) and p.startswith("cmd:")]
    specs = [find_checkpoint_player(name, code=code) for name in config.ckpt]
    specs += [find_player(player, code=code) for player in (*(config.players or ()), *programs)]
    return [spec for spec in specs if spec.users_code]


def _holds_only_results(folder: Path) -> bool:
    """Whether no entrant can need anything in this folder."""
    if Path.cwd().is_relative_to(folder.resolve()):
        return False
    return all(file.name in FILES for file in folder.glob("[!.]*"))


def _paths_to_hide(config: DuelConfig) -> tuple[Path, ...]:
    """The files that could give a fleet away: of maps, of saved placers and of the results."""
    paths = find_map_files([os.fspath(m) for m in config.maps or () if isinstance(m, PATH)])
    placers = [user_path(placer) for placer in config.placer or () if isinstance(placer, PATH)]
    paths += filter(os.path.isfile, placers)
    if folder := config.folder:
        inside = [folder / name for name in (*FILES, JOURNAL_FILE, SECRETS_FILE)]
        paths += [folder] if _holds_only_results(folder) else inside
    # With no path, a program is still kept from our process, whose arguments may hold the seed.
    return tuple(path.absolute() for path in paths) or (Path(os.devnull),)


def _secret_seed(config: DuelConfig, players: dict[str, PlayerSpec], journal: Journal) -> int:
    """A fresh seed, from which no entrant can deal the maps; or that of the interrupted duel."""
    who = [(name, spec.fingerprint) for name, spec in players.items()]
    user = " and ".join(name for name, spec in players.items() if spec.users_code) or "a placer"
    section = journal.section(1, None, "seed", config.env, who, secret=True, user=user)
    if section.kept:
        return int(section.kept[0])
    section.add(0, seed := secrets.randbits(SEED_BITS))
    return seed


def _fleets(
    config: DuelConfig,
    players: dict[str, PlayerSpec],
    sources: list[Fleets | Placer],
    games: int,
    journal: Journal,
    progress: Progress,
) -> Iterator[Fleets]:
    """How each player hides its ships. Those with one placer get the same `Fleets`."""
    settings, rules = config.settings(), config.env
    dealt: dict[Placer, Fleets] = {}
    for (name, spec), source in zip(players.items(), sources, strict=True):
        if spec.has_place(rules):
            if config.maps or config.placer:
                key = "maps" if config.maps else "placer"
                warn(f"{name} hides its own fleet with place(), so {key}= doesn't apply.")
            yield own_fleets(name, spec, rules, games, settings, journal, progress)
        elif isinstance(source, ProgramPlacer):
            program = replace(source.spec, hidden=spec.hidden)
            yield own_fleets(name, program, rules, games, settings, journal, progress)
        elif isinstance(source, Placer):
            yield dealt.setdefault(source, dealt_fleets(games, settings.seed, rules, source))
        else:
            yield source


@rare_collections()
@global_generators_kept()  # a class that plays in this process has them seeded for each game
def hold_duel(config: DuelConfig, show: bool = False, progress: bool = True) -> Standings:
    """Play the games, perhaps `show` the standings, and write any files."""
    plot = new_file(config.plot, config.overwrite) if config.plot else None
    users, out, journal = _users_entrants(config), config.folder, config.journal()
    hidden = _paths_to_hide(config) if users else ()
    with ExitStack() as stack:
        if users:  # before any of their code runs
            hosted = all(spec.kind in ("class", "program") for spec in users)
            confined = hosted and config.backend == "local" and can_hide_files()
            on_disk = confined and out is not None and out.absolute() in hidden
            stack.enter_context(journal.keeping_secrets(on_disk))
        players = config.entrants(hidden=hidden)
        if len(players) < 2:
            raise BattleshipError("A duel needs two players or more, as in players=[scan,parity].")
        sources, games = _sources(config, len(players))
        if plot and min(config.series or 1, games) < 2:
            raise BattleshipError("plot= shows the games of a series. Add series=N, of 2 or more.")
        if users and not confined and any(isinstance(side, PATH) for side in config.maps or ()):
            warn("Nothing keeps these entrants from reading the map files. Leave out maps=.")
        if out:
            stack.enter_context(reserve(out, config.overwrite))
        stack.callback(stop_workers)
        if users and config.seed is None:
            config = replace(config, seed=_secret_seed(config, players, journal))
        with progress_bar(progress) as bar:
            fleets = list(_fleets(config, players, sources, games, journal, bar))
            how = games, config.settings(), config.extra_shot
            played = round_robin(players, config.env, *how, bar, fleets, journal)
        try:
            if show:
                Standings(played).show()
        finally:  # a closed pipe must not cost the files
            if out:
                save(played, out)
                journal.remove()
    if plot:
        from battleship.arena.plots import series_curve  # loads matplotlib

        series_curve(played.results.players, plot)
    return Standings(played)


def duel(
    players: Players = None,
    *,
    overrides: Overrides = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Standings:
    """Let two players race to sink each other's fleets, or several play a round robin.

    Args:
        players: A list of anything that `evaluate` takes, or a dict that names them. A strategy
            with a method `place()` hides its own fleet.
        overrides: Dotted keys as a dict, or words as they are typed, such as `["games=4"]`.
        config_dir: A folder of your own configs.
        progress: Whether to show a progress bar.
        **keys: The keys of `battleship duel`, such as `games`, `placer`, `series` and `out`.

    Returns:
        The standings. `table` is a DataFrame by name, with `win_rate` and `rating`; `games` has a
        row for each game; and `results` is the content of duel.json.

    Example:
        ```python
        result = battleship.duel({"Ann": "parity", "Bo": "density"}, games=200)
        print(result.table[["win_rate", "rating"]])
        ```
    """
    data = compose_data("duel", overrides, Lookup(config_dir), **with_players(players, keys))
    return hold_duel(parse(DuelConfig, data), progress=progress)


def run(overrides: list[str]) -> None:
    config = load_config("duel", DuelConfig, overrides)
    with on_stop_signal(interrupt):  # so that SIGTERM too leaves a journal to go on with
        hold_duel(config, show=True)
    if config.out:
        say(f"Wrote duel.json, games.csv and the replays to {config.folder}")
    if config.plot:
        say(f"Wrote {config.plot}")
