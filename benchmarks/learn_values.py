"""The recipe of the values in battleship/luck/values. It overwrites them."""

import argparse

from battleship.game.rules import PRESETS
from battleship.luck.store import SHIPPED, save_value
from battleship.luck.training import learn_value
from battleship.support.console import progress_bar


def main() -> None:
    names = [path.stem for path in SHIPPED.values()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", choices=names, default=names)
    parser.add_argument("--games", type=int, default=16_000, help="hasbro's had 4000")
    args = parser.parse_args()
    for name in args.rules:
        with progress_bar() as progress:
            value = learn_value(PRESETS[name], args.games, progress=progress)
        recipe = f"python benchmarks/learn_values.py --rules {name} --games {args.games}"
        save_value(SHIPPED[PRESETS[name]], value, recipe)


if __name__ == "__main__":
    main()
