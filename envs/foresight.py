"""What a reward may know beyond a shot's result: the odds before it, and the positions' values.

Both come from the shots so far and the rules, and never from the hidden map.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from battleship import luck
from battleship.belief.placements import Floats
from battleship.envs.events import Integers
from battleship.game.histories import REVISION, TURNS, Histories
from battleship.game.rules import HIT
from battleship.luck.chances import outcome_chances, positions_of
from battleship.support.seeds import random_state

WORTH_A_THREAD = 32  # games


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
        self._value = luck.value_for(histories.rules) if potential else None
        self._unused_state = random_state("foresight")  # the fast estimate draws nothing
        games, rules = len(histories), histories.rules
        self._first_sink = 1 + (len(rules.fleet) if rules.names_ship(HIT) else 1)
        self.odds = Odds(*np.zeros((3, games)))
        self._values = np.zeros(games)  # of each game's position...
        self._valued_at = np.full((games, 2), -1)  # ...when it had these counters
        self._before = np.zeros(games)
        self._outlooks: list[tuple[Integers, luck.Outlook]] = []

    def _values_now(self, games: Integers) -> Floats:
        """The values of these games' positions. Most are known from the step before."""
        assert self._value is not None
        counters = self._histories.counters[games][:, [TURNS, REVISION]]
        stale = games[(counters != self._valued_at[games]).any(axis=1)]
        if len(stale):
            self._values[stale] = self._value(self._value.features(self._histories, stale))
            self._valued_at[games] = counters
        return self._values[games]

    def before_shots(self, games: Integers, cells: Integers) -> None:
        """Look at the shots that `games` are about to fire. `cells` has one for every game."""
        self._games, self._cells = games, cells
        if self._value:
            self._before[games] = self._values_now(games)
        if not self._luck_free:
            return
        self._outlooks = []
        if len(games) < WORTH_A_THREAD:
            self._look_ahead(games)
            return
        first, second = np.array_split(games, 2)
        with ThreadPoolExecutor(1) as thread:  # the kernels release the GIL
            other_half = thread.submit(self._look_ahead, second)
            self._look_ahead(first)
            other_half.result()

    def _look_ahead(self, games: Integers) -> None:
        histories, cells, state = self._histories, self._cells[games], self._unused_state
        if self._value:
            outlook = self._value.look_ahead(histories, games, cells, state, samples=0)
            self._outlooks.append((games, outlook))
            chances = outlook.chances
        else:
            positions = positions_of(histories, games)
            chances, _ = outcome_chances(histories.rules, positions, cells, state, samples=0)
        one_cell_left = (histories.results[games] >= HIT).sum(1) == sum(histories.rules.fleet) - 1
        self.odds.hit[games] = 1 - chances[:, 0]
        self.odds.sink[games] = chances[:, self._first_sink :].sum(axis=1)
        self.odds.won[games] = self.odds.hit[games] * one_cell_left

    def potential(self) -> Floats:
        """Once the shots are fired: each game's value before its shot, less the value after it."""
        histories, after = self._histories, self._before.copy()
        if not self._luck_free:
            after[self._games] = self._values_now(self._games)
        for games, outlook in self._outlooks:
            values = outlook.worth.copy()
            values[:, 0] -= 1  # an outlook also counts the miss itself
            after[games] = (outlook.chances * values).sum(axis=1)
            shots = games, self._cells[games]
            outcomes = outlook.outcomes(histories.results[shots], histories.names[shots])
            self._values[games] = values[np.arange(len(games)), outcomes]
            self._valued_at[games] = histories.counters[games][:, [TURNS, REVISION]]
        return self._before - after
