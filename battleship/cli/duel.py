"""`battleship duel`: let two players race, or several in a round robin."""

from dataclasses import dataclass

from battleship.api.scoring import ArenaConfig, GameCount
from battleship.arena import tables
from battleship.arena.duel import round_robin
from battleship.cli.config import load_config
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

names, code, symmetry, max_turns, timeout, workers and backend are as in evaluate.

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
    config = load_config("duel", DuelConfig, overrides, lists=["ckpt", "players", "names", "code"])
    players = config.entrants()
    with console.progress_bar() as progress:
        tournament = round_robin(
            players, config.env, config.games, config.settings(), config.extra_shot, progress
        )
    tables.print_tournament(tournament)
