"""The CPU time of the look-ahead behind the shaped reward, and of adjusting a score.

python benchmarks/look_ahead_speed.py

It steps through 128 of `density`'s games side by side, as training does.
"""

from collections import Counter
from time import process_time

import numpy as np

from battleship import generate_maps
from battleship.arena.referee import play_games
from battleship.luck import Histories, Tracker, adjusted_turns, random_state, value_for

GAMES, STEPS = 128, 120


def main() -> None:
    value, maps = value_for("contest"), generate_maps(GAMES, stream="benchmark")
    games, tracker, state = play_games("density", maps), Tracker(value), random_state()
    shots = [board.replay(game.cells).history for board, game in zip(maps, games, strict=True)]
    histories, rows = Histories(value.rules, GAMES), np.arange(GAMES)
    calls = {
        "Value.features": lambda cells: value.features(histories, rows),
        "Value.look_ahead": lambda cells: value.look_ahead(histories, rows, cells, state, 0),
        "Tracker.look_ahead": lambda cells: tracker.look_ahead(histories, rows, cells),
    }
    seconds = Counter()
    for step in range(1 + STEPS):
        turns = histories.turns
        cells = np.array([game.cells[turn] for game, turn in zip(games, turns, strict=True)])
        for name, call in calls.items():
            start = process_time()
            call(cells)
            if step:  # the first step compiles
                seconds[name] += process_time() - start
        for row, turn in enumerate(turns):
            histories.add(row, cells[row], shots[row][turn].result)
            if turn + 1 == len(shots[row]):
                histories.clear(row)
    for name, total in seconds.items():
        print(f"{name}: {1e6 * total / GAMES / STEPS:.1f} µs a position")
    start = process_time()
    adjusted_turns(value, maps, games)
    print(f"adjusted_turns: {1e6 * (process_time() - start) / sum(map(len, shots)):.0f} µs a shot")


if __name__ == "__main__":
    main()
