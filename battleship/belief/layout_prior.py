"""A placer as the prior over whole layouts."""

from itertools import permutations, product
from math import factorial, prod

import numpy as np

from battleship.belief.counting import list_completions
from battleship.belief.explanations import explain, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Position,
    admissible,
    padded,
    placements,
    sequential_weights,
)
from battleship.belief.priors import apart_table
from battleship.game.habits import as_weighted
from battleship.game.placer import Placer, Unweighted
from battleship.game.placers import as_placer

MOST_ORDERS = 5000  # of twins; each takes a pass over the layouts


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

    def list_all(self, most: int) -> tuple[Ints, Floats] | None:
        """Every layout that fits, and its weight; None if they hold over `most` ships in all.

        Under sequential placement a row is [ship], and each order of the twins has a row.
        """
        table, position, twins = self.table, self.position, self._twins * self.sequential
        orders = prod(factorial(len(ships)) for ships in twins)
        limit = most // (orders * len(table.ship_kinds))
        if orders > MOST_ORDERS or not limit:
            return None
        allowed = admissible(table, position) & self.support
        found = explain(table, position, allowed, limit)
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
