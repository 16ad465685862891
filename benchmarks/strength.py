"""Mean turns of any players on fresh maps, and their paired differences from the first.

Scores have the luck taken out, unless --no-adjust is given or the rules allow none.

python benchmarks/strength.py density posterior pretrained/ppo --games 20000
python benchmarks/strength.py posterior champion --set env=named --csv strength.csv
"""

import argparse
import sys
from pathlib import Path

from battleship import BattleshipError, Rules
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.schedule import play_maps
from battleship.arena.stats import Estimate, paired_difference
from battleship.compose.composing import compose_data
from battleship.players.lineup import line_up
from battleship.support import console
from battleship.support.schema import parse
from battleship.support.tables import Table, csv_bytes

COLUMNS = (
    "player,games,mean,margin,difference,difference_margin,cpu_ms_per_game,unfinished,"
    "adjusted,plain_mean,plain_margin"
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("players", nargs="+", help="names or checkpoints")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", nargs="+", default=[], help="rules: env=named, env.width=8")
    parser.add_argument("--symmetry", action=argparse.BooleanOptionalAction)
    parser.add_argument("--adjust", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--csv", type=Path, help="also write the table to this file")
    options = parser.parse_args()

    rules = parse(Rules, compose_data("evaluate", options.set)["env"])
    maps = [MapSet.generate(options.games, options.seed, rules, "benchmark")]
    players = line_up(options.players, rules, symmetry=options.symmetry)
    with console.progress_bar() as progress:
        settings = Settings(options.seed, workers=options.workers, adjust=options.adjust)
        records = list(play_maps(players, maps, settings, progress).values())

    shown, stored, adjusted = [], [], bool(records[0].adjusted)
    for record in records:
        mean, plain = Estimate.of(record.scores), Estimate.of(record.turns)
        gap = paired_difference(record.scores, records[0].scores)
        cpu = 1000 * record.cpu_seconds / options.games
        lost = sum(not game.finished for game in record.games)
        shown.append(
            [record.name, f"{mean:.3f}", f"{gap:+.3f}", f"{plain:.2f}", f"{cpu:.2f}", str(lost)]
        )
        figures = [round(x or 0, 4) for x in (mean.mean, mean.margin, gap.mean, gap.margin, cpu)]
        stored.append(
            [
                record.name,
                options.games,
                *figures,
                lost,
                str(adjusted).lower(),
                round(plain.mean, 4),
                round(plain.margin or 0, 4),
            ]
        )
    console.say(f"{options.games:,} fresh maps, seed {options.seed}; ± gives the 95% interval.")
    print(rules)
    headers = [
        "player",
        "adjusted" if adjusted else "mean",
        f"vs {records[0].name}",
        "plain",
        "CPU ms a game",
        "unfinished",
    ]
    Table(headers, shown).show()
    if options.csv:
        options.csv.write_bytes(csv_bytes([COLUMNS.split(","), *stored]))


if __name__ == "__main__":
    try:
        main()
    except BattleshipError as error:
        sys.exit(f"error: {error}")
