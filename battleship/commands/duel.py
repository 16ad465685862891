"""`battleship duel`: let two players race, or several in a round robin."""

import os
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, cast

from battleship.arena import tables
from battleship.arena.duel import Fleets, dealt_fleets, given_fleets, round_robin
from battleship.arena.evaluation import Evaluation
from battleship.arena.folder import duel_rows, save
from battleship.arena.mapsets import MapSet, find_map_files
from battleship.arena.results import DuelResults
from battleship.commands.evaluate import ArenaConfig, Players, Printed, arena_session, with_players
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config
from battleship.compose.overrides import Overrides
from battleship.game.board import Board
from battleship.game.mapfile import load_maps
from battleship.game.rules import Rules
from battleship.players.placing import ProgramPlacer, find_placer, own_fleets
from battleship.support.console import progress_bar, say
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import new_file
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.workers import rare_collections

if TYPE_CHECKING:
    import pandas as pd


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

        header, *rows = duel_rows(self.evaluation)
        return pd.DataFrame(rows, columns=header)

    def show(self) -> None:
        tables.print_duel(self.results)


def _pooled(side: Any, rules: Rules) -> MapSet:
    if not isinstance(side, str | os.PathLike):
        return MapSet.of("given", [Board(board.ships, rules) for board in side])
    files = find_map_files([os.fspath(side)])
    return MapSet.of(os.fspath(side), [board for file in files for board in load_maps(file, rules)])


def _sources(config: DuelConfig, seats: int) -> tuple[list[Fleets | ProgramPlacer], int]:
    """What `maps` or `placer` gives each seat to hide its ships with, and the number of games."""
    key, sides = ("maps", config.maps) if config.maps else ("placer", config.placer or (None,))
    if isinstance(sides[0], Board):
        sides = (sides,)
    if len(sides) not in (1, seats):
        raise BattleshipError(f"Give one {key}= for all, or {seats}: one for each player.")
    twins = [sides.index(side) for side in sides]  # equal sides share their maps
    made: dict[int, Fleets | ProgramPlacer] = {}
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
            placer = find_placer(sides[seat], config.env, config.timeout)
            dealt = dealt_fleets(games, config.seed or 0, config.env, placer)
            made[seat] = placer if isinstance(placer, ProgramPlacer) else dealt
    return [made[twins[seat % len(sides)]] for seat in range(seats)], games


@rare_collections()
@global_generators_kept()  # a class that plays in this process has them seeded for each game
def hold_duel(config: DuelConfig, show: bool = False, progress: bool = True) -> Standings:
    """Play the games, perhaps `show` the standings, and write any files."""
    plot = new_file(config.plot, config.overwrite) if config.plot else None
    players, out = config.entrants(), config.folder
    if len(players) < 2:
        raise BattleshipError("A duel needs two players or more, such as players=[parity,density].")
    sources, games = _sources(config, len(players))
    if plot and min(config.series or 1, games) < 2:
        raise BattleshipError("plot= shows the games of a series. Add series=N, of 2 or more.")
    settings, rules = config.settings(), config.env
    with arena_session([out], config.overwrite):
        with progress_bar(progress) as bar:
            fleets = []
            for (name, recipe), source in zip(players.items(), sources, strict=True):
                if recipe.has_place(rules):
                    if key := "maps" if config.maps else "placer" if config.placer else None:
                        warn(f"{name} hides its own fleet with place(), so {key}= doesn't apply.")
                    source = own_fleets(name, recipe, rules, games, settings, bar)
                elif isinstance(source, ProgramPlacer):
                    source = own_fleets(name, source.recipe, rules, games, settings, bar)
                fleets.append(source)
            played = round_robin(players, rules, games, settings, config.extra_shot, bar, fleets)
        try:
            if show:
                Standings(played).show()
        finally:  # a closed pipe must not cost the files
            if out:
                save(played, out)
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


HELP = """
usage: battleship duel players=[A,B] [key=value ...]

Two players take turns to fire at each other's fleets, and the first to sink one wins.
Three or more play a round robin. A class with a method place() hides its own fleet.

  players=[A,B]      anything that `battleship evaluate` takes
  ckpt=PATH          checkpoints that join the players
  games=1000         for each pair; the first move alternates
  placer=[A,B]       how each of the others hides its fleet, or one placer for all;
                     'cmd:COMMAND' asks a program
  maps=[A,B]         the same with map files; games= is then at most their length
  series=N           one instance of each player plays N games in a row
  out=DIR            write duel.json, games.csv and the replays. Repeat an interrupted
                     command, and it goes on
  plot=FILE.png      draw the turns by game of the series
  overwrite=false    let out= and plot= replace earlier files
  extra_shot=false   a hit earns another shot
  env=contest        the rules; env=natural has ships of 3, 2 and 1 that never touch
  seed=0

names, code, symmetry, max_turns, timeout, game_timeout, illegal, workers and backend are as
in evaluate.

examples:
  battleship duel 'players=[champion,density]' games=1000 out=cup
  battleship duel 'players=[natural,parity,hunt_target]' env=natural extra_shot=true
  battleship duel ckpt=pretrained/ppo players=my_bot.py:MyBot
  battleship duel 'players=[adaptive,champion-fast]' 'placer=[uniform,edges]' series=50
"""


def run(overrides: list[str]) -> None:
    config = load_config("duel", DuelConfig, overrides)
    hold_duel(config, show=True)
    if config.out:
        say(f"Wrote duel.json, games.csv and the replays to {config.folder}")
    if config.plot:
        say(f"Wrote {config.plot}")
