"""`battleship evaluate`: score checkpoints and players on the same maps."""

from battleship.api.scoring import EvaluateConfig, score
from battleship.arena import tables
from battleship.arena.results import Results
from battleship.cli.config import load_config
from battleship.players import BASELINES
from battleship.support.console import say
from battleship.support.files import user_path

HELP = f"""
usage: battleship evaluate [key=value ...]

Score players on the same maps and print one table. Nothing is written without out=.

  ckpt=PATH          a checkpoint, a run folder, pretrained/<name>, or a [list,of,them]
  players=[A,B]      default: random, hunt_target and density. Each is a checkpoint,
                     FILE.py:CLASS, FILE.js:CLASS, 'cmd:COMMAND', sb3:MODEL.zip (loading it
                     unpickles, which runs code) or one of
                     {", ".join(BASELINES)}.
                     posterior@PLACER and champion@PLACER take that placer as their prior
  names=[A,B]        what to call the entrants, checkpoints first
  code=[FILES]       the files of a checkpoint's own network and observation
  adjust=false       add luck-adjusted means, and use them for differences
  maps=PATH          a map file, a folder, a pattern or a list; default: built-in maps
  games=1000         how many built-in maps
  placer=[A,B]       deal those by sequential, uniform, edges, people, a saved placer or
                     FILE.py:FUNCTION; each gets that many
  series=N           one instance of each player plays N games in a row
  env=contest        the rules; change single ones with env.sinks=named and so on
  seed=0             for the players, the built-in maps and the draw, which without it is fresh
  out=DIR            write results.json, games.csv, the replays and plots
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
  battleship evaluate 'players=[robust,adaptive]' placer=people series=50
  battleship evaluate 'players=[cmd:node bot.js,density]' 'maps=testRuns/run*.json' draw=true
"""


def run(overrides: list[str]) -> None:
    texts, lists = ["out", "reference"], ["ckpt", "players", "maps", "names", "code", "placer"]
    config = load_config("evaluate", EvaluateConfig, overrides, texts, lists)

    def show(results: Results) -> None:
        tables.print_results(results)
        if config.draw:
            tables.print_verdict(results)

    score(config, show)
    if config.out:
        say(f"Wrote results.json, games.csv, the replays and the plots to {user_path(config.out)}")
