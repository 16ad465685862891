"""`battleship duel`: let two players race, or several in a round robin."""

from dataclasses import dataclass

from battleship.api.scoring import ArenaConfig
from battleship.arena import tables
from battleship.arena.duel import Fleets, dealt_fleets, given_fleets, round_robin
from battleship.arena.mapsets import MapSet, find_map_files
from battleship.cli.config import load_config
from battleship.game.mapfile import load_maps
from battleship.game.rules import Rules
from battleship.support import console
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file

HELP = """
usage: battleship duel players=[A,B] [key=value ...]

Two players take turns to fire at each other's fleets, and the first to sink one wins.
Three or more play a round robin.

  players=[A,B]      anything that `battleship evaluate` takes
  ckpt=PATH          checkpoints that join the players
  games=1000         for each pair; the first move alternates
  placer=[A,B]       how each player hides its own fleet; or one placer for all
  maps=[A,B]         the same with map files; games= is then at most their length
  series=N           one instance of each player plays N games in a row
  plot=FILE.png      draw the turns by game of the series; overwrite=true replaces the file
  extra_shot=false   a hit earns another shot
  env=contest        the rules; env=natural has ships of 3, 2 and 1 that never touch
  seed=0

names, code, symmetry, max_turns, timeout, workers and backend are as in evaluate.

examples:
  battleship duel 'players=[champion,density]' games=1000
  battleship duel 'players=[natural,parity,hunt_target]' env=natural extra_shot=true
  battleship duel ckpt=pretrained/ppo players=my_bot.py:MyBot
  battleship duel 'players=[adaptive,champion-fast]' 'placer=[uniform,edges]' series=50
"""


@dataclass(frozen=True)
class DuelConfig(ArenaConfig):
    extra_shot: bool
    plot: str | None
    overwrite: bool


def _pooled(pattern: str, rules: Rules) -> MapSet:
    files = find_map_files([pattern])
    return MapSet.of(pattern, [board for file in files for board in load_maps(file, rules)])


def _fleets(config: DuelConfig, seats: int) -> tuple[list[Fleets], int]:
    """How each player hides its ships, and the number of games."""
    key, sides = ("maps", config.maps) if config.maps else ("placer", config.placer or (None,))
    if len(sides) not in (1, seats):
        raise BattleshipError(f"Give one {key}= for all, or {seats}: one for each player.")
    if config.maps:
        files = {side: _pooled(side, config.env) for side in sides}
        shortest = min(files.values(), key=lambda maps: len(maps.boards))
        if (games := config.games or len(shortest.boards)) > len(shortest.boards):
            raise BattleshipError(f"games={games}, but {shortest.path} has fewer maps.")
        shared = seats if len(files) == 1 else 1
        made = {side: given_fleets(maps, games, shared) for side, maps in files.items()}
    else:
        games = config.fresh_games
        made = {side: dealt_fleets(games, config.seed or 0, config.env, side) for side in sides}
    return [made[sides[seat % len(sides)]] for seat in range(seats)], games


def run(overrides: list[str]) -> None:
    lists = ["ckpt", "players", "names", "code", "maps", "placer"]
    config = load_config("duel", DuelConfig, overrides, ["plot"], lists)
    plot = new_file(config.plot, config.overwrite) if config.plot else None
    players = config.entrants()
    fleets, games = _fleets(config, len(players))
    if plot and min(config.series or 1, games) < 2:
        raise BattleshipError("plot= shows the games of a series. Add series=N, of 2 or more.")
    with console.progress_bar() as progress:
        tournament = round_robin(
            players, config.env, games, config.settings(), config.extra_shot, progress, fleets
        )
    tables.print_tournament(tournament)
    if plot:
        from battleship.arena.plots import series_curve  # loads matplotlib

        series_curve(tournament.players, plot)
        console.say(f"Wrote {plot}")
