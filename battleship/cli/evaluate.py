"""`battleship evaluate`: score checkpoints and players on the same maps."""

from battleship.api.scoring import EvaluateConfig, score
from battleship.cli.config import load_config
from battleship.players import BASELINES
from battleship.support.console import say

HELP = f"""
usage: battleship evaluate [key=value ...]

Score players on the same maps and print one table. Nothing is written without out=.

  ckpt=PATH          a checkpoint, a run folder, pretrained/<name>, or a [list,of,them]
  players=[A,B]      default: random, hunt_target and density. Each is a checkpoint,
                     FILE.py:CLASS, FILE.js:CLASS, 'cmd:COMMAND', sb3:MODEL.zip[@OBS] (loading
                     it unpickles, which runs code) or one of
                     {", ".join(BASELINES)}.
                     posterior@PLACER and champion@PLACER take that placer as their prior
  names=[A,B]        what to call the entrants, checkpoints first
  code=[FILES]       the files of a checkpoint's own network and observation
  adjust=false       add luck-adjusted means, and use them for differences
  maps=PATH          a map file, a folder, a pattern or a list; default: built-in maps
  games=1000         how many built-in maps
  placer=[A,B]       deal those by sequential, uniform, edges, people, a saved placer,
                     FILE.py:FUNCTION or 'cmd:COMMAND'; each gets that many
  series=N           one instance of each player plays N games in a row
  env=contest        the rules; change single ones with env.sinks=named and so on.
                     env=[small,contest] scores under each
  seed=0             for the players, the built-in maps and the draw, which without it is fresh
  out=DIR            write results.json, games.csv, the replays and plots. Repeat an
                     interrupted command, and it goes on
  overwrite=false    let out= replace earlier results
  reference=density  the player that differences are taken from, or null
  draw=false         roll a die to pick one of the map files, and name the winner
  explain=false      add turns spent hunting and finishing, and the hit chance given up
  symmetry=BOOL      average networks over the board's symmetries; default: as trained
  max_turns=N        where a game is stopped; default: ten times the cells
  timeout=5          seconds that your own strategy may take for a move
  game_timeout=N     seconds that a player may take for a whole game
  illegal=forfeit    or waste: a move that is no cell then costs a turn, and not the game
  workers=N          processes; default: all cores. The results don't depend on it
  backend=local      or ray, for the cluster at RAY_ADDRESS

examples:
  battleship evaluate ckpt=pretrained/ppo maps=testRuns/run1.json out=results
  battleship evaluate 'players=[my_bot.py:MyBot,parity]' explain=true
  battleship evaluate 'players=[robust,adaptive]' placer=people series=50
  battleship evaluate 'players=[cmd:node bot.js,density]' 'maps=testRuns/run*.json' draw=true
"""


def run(overrides: list[str]) -> None:
    config = load_config("evaluate", EvaluateConfig, overrides)
    score(config, show=True)
    if config.out:
        where = f"{'folders in ' * bool(config.more_envs)}{config.folder}"
        say(f"Wrote results.json, games.csv, the replays and the plots to {where}")
