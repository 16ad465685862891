"""Learn the prior of `robust`: a placer against a `robust` that always knows its weights.

python benchmarks/learn_robust.py --out baselines/robust.json
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from battleship import Rules
from battleship.arena.exploit import ROUND
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.schedule import play_maps
from battleship.arena.spec import player_spec
from battleship.baselines.robust import Robust
from battleship.game.dealing import to_grids
from battleship.game.hiding import PlacerLearner
from battleship.game.placer_file import save_placer

RATE, DECAY = 0.3, 0.04


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--games", type=int, default=80_000)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()

    rules, rounds = Rules(), options.games // ROUND
    learner, trail = PlacerLearner(rules, bias=0, decay=DECAY), []
    for number in range(rounds):
        placer = learner.placer("robust")
        maps = MapSet.generate(ROUND, number, rules, "learning", placer)
        spec = replace(player_spec(partial(Robust, placer=placer)), in_process=False)
        record = play_maps({"robust": spec}, [maps], Settings(number))["robust"]
        learner.learn(to_grids(maps.boards), record.scores, RATE)
        trail.append(learner.logits)
        print(f"{(number + 1) * ROUND:>7,} games: {record.turns.mean():.1f} turns", flush=True)
    learner.logits = np.mean(trail[rounds // 4 :], axis=0)  # single steps circle around the balance
    origin = f"benchmarks/learn_robust.py --games {options.games}"
    save_placer(options.out, learner.placer("robust"), origin)


if __name__ == "__main__":
    main()
