"""A checkpoint's return inside POPGym's own env, which deals the maps and pays the rewards.

python benchmarks/popgym_score.py pretrained/popgym-easy --games 3000

It needs `pip install popgym`. The checkpoint's rules choose Easy, Medium or Hard.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from popgym.envs.battleship import BattleshipEasy, BattleshipHard, BattleshipMedium

from battleship.agents.models import load_model
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.arena.stats import Estimate
from battleship.game.benchmark_returns import BENCHMARKS

ENVS = {"popgym-easy": BattleshipEasy, "popgym-medium": BattleshipMedium}
ENVS |= {"popgym-hard": BattleshipHard}
BATCH = 250  # games side by side


def popgym_returns(
    checkpoint: str, games: int, sample: bool = False, code: Sequence[str] = ()
) -> list[float]:
    """The return of each game. Game number n has POPGym's seed n."""
    spec = load_checkpoint(checkpoint).spec
    kind = ENVS.get(BENCHMARKS.get(spec.rules, ""))
    if kind is None or spec.obs["name"] not in ("last", "last-xy") or spec.mask:
        raise SystemExit(f"{checkpoint} needs a popgym env, obs=last or last-xy, and mask=false.")
    apart = spec.obs["name"] == "last-xy"
    model, side, returns = load_model(checkpoint, code), spec.rules.width, np.zeros(games)
    model.set_random_seed(0)
    places = 2 * side if apart else side * side
    for first in range(0, games, BATCH):
        playing = {game: kind() for game in range(first, min(first + BATCH, games))}
        for game, env in playing.items():
            env.reset(seed=game)
        seen, state = np.zeros((len(playing), places + 3), np.float32), None
        while playing:
            actions, state = model.predict(seen, state, deterministic=not sample)
            seen[:] = 0
            for game, env in list(playing.items()):
                action = actions[game - first]
                y, x = action[::-1] if spec.actions == "xy" else divmod(action, side)
                hit, reward, won, stopped, _ = env.step((y, x))
                seen[game - first, [x, side + y] if apart else [x + side * y]] = 1
                seen[game - first, places + hit] = 1
                returns[game] += reward
                if won or stopped:
                    del playing[game]
    return returns.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("checkpoint", help="a file, a run folder or pretrained/<name>")
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--sample", action="store_true", help="and not play the best action")
    parser.add_argument("--code", nargs="+", default=[], help="the file of your own network")
    options = parser.parse_args()
    returns = popgym_returns(options.checkpoint, options.games, options.sample, options.code)
    print(f"Return {Estimate.of(returns):.3f} over {len(returns):,} games, with its 95% interval.")


if __name__ == "__main__":
    main()
