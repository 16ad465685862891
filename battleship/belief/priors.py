"""A placer as the prior: of the players' fast estimate, and of the posterior over whole layouts."""

from dataclasses import replace
from functools import lru_cache
from itertools import permutations, product
from math import factorial, prod

import numpy as np
from numpy.typing import NDArray

from battleship.belief.counting import list_completions
from battleship.belief.estimate import estimate
from battleship.belief.explanations import list_explanations, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    padded,
    placements,
    sequential_weights,
)
from battleship.game.habits import as_weighted
from battleship.game.placer import Placer, Unweighted
from battleship.game.placers import as_placer
from battleship.game.rules import HIT, Rules
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel

CONTACT = 3.0  # for a wounded ship with a hit along its side; touching ships make sinks misleading
MOST_ORDERS = 5000  # of twins; each takes a pass over the layouts
FLOOR = 1e-4  # of a mean weight; a player must still win where its prior is wrong


@lru_cache(maxsize=16)
def apart_table(rules: Rules) -> Placements | None:
    """The same placements, for ships that may not touch; None if they would not fit so."""
    try:
        return placements(replace(rules, touching=False))
    except BattleshipError:
        return None


class Prior:
    """Weights for placements, and a factor for the layouts in which any ships touch."""

    def __init__(self, placer: Placer) -> None:
        rules, weighted = placer.rules, as_weighted(placer)
        self._table = placements(rules)
        self.weights = padded(self._table, np.maximum(weighted.weights, FLOOR))
        self._apart = apart_table(rules) if rules.touching and weighted.contact < 1 else None
        self.contact = max(weighted.contact, FLOOR) if self._apart else 1.0

    def estimate(self, position: Position) -> tuple[Floats, float]:
        """Each placement's chance, and the weight of all layouts."""
        chances, total = estimate(self._table, position, self.weights)
        if self._apart is None or total == 0:
            return chances, total
        spaced, room = estimate(self._apart, position, self.weights)
        total, room = self.contact * total, (1 - self.contact) * room
        return (total * chances + room * spaced) / (total + room), total + room


@kernel
def _flanks(hits: NDArray[np.bool_], width: int) -> NDArray[np.bool_]:
    """Whether each cell has a hit above or below it (row 0), and to its left or right (row 1)."""
    flanked = np.zeros((2, len(hits)), dtype=np.bool_)
    for cell in range(len(hits)):
        if hits[cell]:
            for other in (cell - width, cell + width):
                if 0 <= other < len(hits):
                    flanked[0, other] = True
            for other in (cell - 1, cell + 1):
                if other // width == cell // width:
                    flanked[1, other] = True
    return flanked


@kernel
def shelter(table: Placements, hits: NDArray[np.bool_], width: int) -> Floats:
    """A factor for each placement. Misses play no part, as a placer cannot foresee them.

    Hits leave pockets that few placements cover, which greedy play tries last. So a placement
    without hits gains as much as its cells have lost in placements of its length.
    """
    cells, flanked = table.cells, _flanks(hits, width)
    factors, struck = np.ones(len(cells)), np.zeros(len(cells), dtype=np.bool_)
    for kind, length in enumerate(table.lengths):
        first, end = 64 * table.words[kind], 64 * table.words[kind + 1]
        while cells[end - 1, 0] < 0:
            end -= 1
        before, now = np.zeros(len(hits)), np.zeros(len(hits))
        for spot in range(first, end):
            for step in range(length):
                struck[spot] |= hits[cells[spot, step]]
            for step in range(length):
                before[cells[spot, step]] += 1
                now[cells[spot, step]] += not struck[spot]
        for spot in range(first, end):
            upright = int(length > 1 and cells[spot, 1] - cells[spot, 0] == width)
            had, has, beside = 0.0, 0.0, False
            for step in range(length):
                had += before[cells[spot, step]]
                has += now[cells[spot, step]]
                beside |= flanked[upright, cells[spot, step]]
            if not struck[spot]:
                factors[spot] = had / has
            elif beside and length > 1:
                factors[spot] = CONTACT
    return factors


class ContactPrior(Prior):
    """A placer's weights times `shelter`: it expects ships to hide behind each other."""

    def __init__(self, placer: Placer) -> None:
        super().__init__(placer)
        self._width, self._hits, self._raised = placer.rules.width, b"", self.weights

    def estimate(self, position: Position) -> tuple[Floats, float]:
        """Each placement's chance, and the weight of all layouts."""
        hits = position[0] >= HIT
        if hits.tobytes() != self._hits:
            self._hits = hits.tobytes()
            self._raised = self.weights * shelter(self._table, hits, self._width)
        return estimate(self._table, position, self._raised)


class LayoutPrior:
    """A layout's chance is in proportion to its placements' `weights` and one factor of its own.

    Layouts are rows of placements. *Twins* are ships of one length that no result has named.
    """

    def __init__(self, placer: Placer, position: Position) -> None:
        self.name, self.rules, self.position = placer.name, placer.rules, position
        self.table = table = placements(placer.rules)
        self.sequential = isinstance(placer, Unweighted) and placer.name == "sequential"
        weighted = as_weighted(as_placer("uniform", self.rules) if self.sequential else placer)
        self.weights, self._contact = padded(table, weighted.weights), weighted.contact
        self.support: Bits = np.packbits(self.weights > 0, bitorder="little").view(np.uint64)
        self._named = named = np.isin(np.arange(len(table.ship_kinds)), position[2])
        loose = (np.flatnonzero((table.ship_kinds == k) & ~named) for k in range(len(table.counts)))
        self._twins = [ships for ships in loose if len(ships) > 1]
        self.orders = prod(factorial(len(ships)) for ships in self._twins)  # of all the twins

    def _in_fleet_order(self, rows: Ints) -> Ints:
        table = self.table
        names = np.append(self.position[2], -1)[table.cells].max(axis=1)
        keys = 128 * table.kinds + names % 128  # a placement with no name goes last in its kind
        ships, fleets = np.lexsort((~self._named, table.ship_kinds)), np.empty_like(rows)
        fleets[:, ships] = np.take_along_axis(rows, keys[rows].argsort(axis=1), axis=1)
        return fleets

    def fleets(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """These layouts as [layout, ship], with the twins in a random order."""
        fleets = self._in_fleet_order(rows)
        for ships in self._twins:
            fleets[:, ships] = rng.permuted(fleets[:, ships], axis=1)
        return fleets

    def factors(self, fleets: Ints) -> Floats:
        """The factor of each [layout, ship]. Only sequential placement minds the ships' order."""
        if self.sequential:
            order = self.table.ship_kinds.argsort(kind="stable")
            return sequential_weights(self.table, fleets.take(order, axis=1))
        factors = np.ones(len(fleets))
        if self._contact < 1 and self.rules.touching and (apart := apart_table(self.rules)):
            one, other = (fleets[:, ships] for ships in np.triu_indices(fleets.shape[1], 1))
            words = apart.conflicts[one, other >> 6] >> (other & 63).astype(np.uint64)
            factors[(words & np.uint64(1)).any(axis=1)] = self._contact
        return factors

    def list_all(self, most: int, layouts: int = 0) -> tuple[Ints, Floats] | None:
        """Every layout that fits, and its weight; None if they hold over `most` ships in all.

        Under sequential placement a row is [ship], and each order of the twins has a row.
        If it is known that there are so many `layouts`, it can give up at once.
        """
        table, position, twins = self.table, self.position, self._twins
        orders = self.orders if self.sequential else 1
        limit = most // (orders * len(table.ship_kinds))
        if orders > MOST_ORDERS or limit <= layouts:
            return None
        allowed = admissible(table, position) & self.support
        found = list_explanations(table, position, allowed, limit)
        hidden = untouched(table, position, allowed)
        if found is None or (listed := list_completions(table, hidden, found, limit)) is None:
            return None
        rows = listed[0]
        if self.sequential:
            columns = np.tile(np.arange(rows.shape[1]), (orders, 1))
            for row, swaps in zip(columns, product(*map(permutations, twins)), strict=True):
                for ships, swap in zip(twins, swaps, strict=True):
                    row[ships] = swap
            rows = self._in_fleet_order(rows)[:, columns].reshape(-1, rows.shape[1])
        return rows, self.weights[rows].prod(axis=1) * self.factors(rows)
