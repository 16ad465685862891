"""`battleship duel`: let two players race, or several in a round robin."""

from dataclasses import dataclass

from battleship.arena import tables
from battleship.arena.duel import round_robin
from battleship.cli.config import load_config
from battleship.cli.evaluate import ArenaConfig, GameCount
from battleship.players.lineup import line_up
from battleship.support import console

HELP = """
usage: battleship duel players=[A,B] [key=value ...]

Two players take turns to fire at each other's fleets, and the first to sink one wins.
Three or more play a round robin.

  players=[A,B]      anything that `battleship evaluate` takes
  ckpt=PATH          checkpoints that join the players
  games=1000         for each pair; the first move alternates
  extra_shot=false   a hit earns another shot
  env=contest        the rules; env=natural has ships of 3, 2 and 1 that never touch
  seed=0

symmetry, max_turns, timeout, workers and backend are as in `battleship evaluate`.

examples:
  battleship duel 'players=[champion,density]' games=1000
  battleship duel 'players=[natural,parity,hunt_target]' env=natural extra_shot=true
  battleship duel ckpt=pretrained/ppo players=my_bot.py:MyBot
"""


@dataclass(frozen=True)
class DuelConfig(ArenaConfig):
    games: GameCount
    extra_shot: bool


def run(overrides: list[str]) -> None:
    config = load_config("duel", DuelConfig, overrides, lists=["ckpt", "players"])
    names = config.players or ()
    players = line_up(names, config.env, config.ckpt, config.symmetry, config.timeout)
    with console.progress_bar() as progress:
        tournament = round_robin(
            players, config.env, config.games, config.settings(), config.extra_shot, progress
        )
    tables.print_tournament(tournament)
