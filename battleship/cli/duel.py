"""`battleship duel`: let two players race, or several in a round robin."""

from battleship.api.duels import DuelConfig, hold_duel
from battleship.cli.config import load_config
from battleship.support.console import say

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
