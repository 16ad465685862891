"""What a reward may know beyond a shot's result: the odds before it, and the positions' values.

Both come from the shots so far and the rules, and never from the hidden map.
"""

from typing import NamedTuple

import numpy as np

from battleship import luck
from battleship.belief.placements import Floats
from battleship.envs.events import Integers
from battleship.game.histories import Histories
from battleship.game.rules import HIT, SINK
from battleship.luck.chances import outcome_chances, outcome_meanings, positions_of
from battleship.support.console import progress_bar
from battleship.support.seeds import random_state
from battleship.support.threads import in_halves


class Odds(NamedTuple):
    """For each game, the chances that its next shot hits, sinks and wins."""

    hit: Floats
    sink: Floats
    won: Floats


class Foresight:
    """Looks at each shot before it is fired, and says afterwards what the shot was worth.

    The chances are the posterior's fast estimate, so they have no noise. Without `potential` it
    needs no value, and so works under any rules.
    """

    def __init__(self, histories: Histories, potential: bool, luck_free: bool) -> None:
        self._histories, self._luck_free = histories, luck_free
        self._value = None
        if potential:
            with progress_bar() as bar:
                self._value = luck.value_for(histories.rules, bar)
        # One for each thread: the even games have the first, and the odd games the second.
        self._trackers = [luck.Tracker(self._value) for _ in range(2)] if self._value else []
        self._sinks = outcome_meanings(histories.rules)[0] == SINK
        self.odds = Odds(*np.zeros((3, len(histories))))
        self._before, self._after = np.zeros((2, len(histories)))  # the values around each shot
        self._valued_at = np.full_like(histories.counters, -1)

    def before_shots(self, games: Integers, cells: Integers) -> None:
        """Look at the shots that `games` are about to fire. `cells` has one for every game."""
        self._games, self._cells = games, cells
        if not self._luck_free:
            # A game's last value still holds, unless a reset or a resume has changed its board.
            changed = games[(self._histories.counters[games] != self._valued_at[games]).any(1)]
            self._after[changed] = self._values_of(changed)
            self._before[games] = self._after[games]
        else:
            in_halves(lambda half: self._look_ahead(games[games % 2 == half], half), len(games))

    def _values_of(self, games: Integers) -> Floats:
        assert self._value is not None
        return self._value(self._value.features(self._histories, games))

    def _look_ahead(self, games: Integers, thread: int) -> None:
        if not len(games):
            return
        histories, cells = self._histories, self._cells[games]
        if self._trackers:
            before, outlook = self._trackers[thread].look_ahead(histories, games, cells)
            chances = outlook.chances
            self._before[games] = before
            self._after[games] = outlook.expected - chances[:, 0]  # that counts a miss itself too
        else:
            positions, unused = positions_of(histories, games), random_state("no samples")
            chances, _ = outcome_chances(histories.rules, positions, cells, unused, samples=0)
        one_cell_left = (histories.results[games] >= HIT).sum(1) == sum(histories.rules.fleet) - 1
        self.odds.hit[games] = 1 - chances[:, 0]
        self.odds.sink[games] = chances[:, self._sinks].sum(axis=1)
        self.odds.won[games] = self.odds.hit[games] * one_cell_left

    def potential(self) -> Floats:
        """Once the shots are fired: each game's value before its shot, less the value after it."""
        if not self._luck_free:
            self._after[self._games] = self._values_of(self._games)
            self._valued_at[self._games] = self._histories.counters[self._games]
        return self._before - self._after
