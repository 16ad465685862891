"""How likely a placer is to deal whole layouts, and the exact posterior that comes of it."""

from dataclasses import replace
from itertools import permutations, product
from math import factorial, prod

import numpy as np

from battleship.belief.explanations import explain, untouched
from battleship.belief.placements import Floats, Ints, Position, admissible, padded, placements
from battleship.belief.priors import apart_table
from battleship.game.habits import as_weighted
from battleship.game.placer import Blind, Placer

MOST_LAYOUTS = 1_000_000  # which bounds the memory


class Scale:
    """A layout's chance is in proportion to its placements' `weights` and one factor of its own.

    Layouts are rows of placements, in any order.
    """

    def __init__(self, placer: Placer, position: Position) -> None:
        self.rules, self.position = placer.rules, position
        self._table = table = placements(placer.rules)
        self._sequential = isinstance(placer, Blind) and placer.name == "sequential"
        weighted = as_weighted(replace(placer, name="uniform") if self._sequential else placer)
        self.weights, self._contact = padded(table, weighted.weights), weighted.contact
        self._rng = np.random.default_rng(0)
        # Ships are dealt longest first, into *seats*. Twins that no result names may swap theirs.
        ships = table.ship_kinds.argsort(kind="stable")
        self._kinds, named = table.ship_kinds[ships], np.isin(ships, position[2])
        self._seats = np.lexsort((~named, self._kinds))
        loose = (np.flatnonzero((self._kinds == kind) & ~named) for kind in set(self._kinds))
        self._twins = [seats for seats in loose if len(seats) > 1 and self._sequential]

    def _seated(self, rows: Ints) -> Ints:
        table = self._table
        names = np.append(self.position[2], -1)[table.cells].max(axis=1)
        keys = 128 * table.kinds + names % 128  # a placement with no name goes last in its kind
        seated = np.empty_like(rows)
        seated[:, self._seats] = np.take_along_axis(rows, keys[rows].argsort(axis=1), axis=1)
        return seated

    def _chance_in_order(self, seated: Ints) -> Floats:
        """Sequential placement gives each ship an even choice of the spots that are left."""
        table, chance = self._table, np.ones(len(seated))
        sizes = np.bincount(table.kinds[table.cells[:, 0] >= 0])
        taken = np.zeros((len(seated), table.conflicts.shape[1]), dtype=np.uint64)
        for kind, column in zip(self._kinds, seated.T, strict=True):
            blocked = np.bitwise_count(taken[:, table.words[kind] : table.words[kind + 1]])
            chance /= 1 - blocked.sum(axis=1) / sizes[kind]
            taken |= table.conflicts[column]
        return chance

    def _contact_factors(self, rows: Ints) -> Floats:
        if self._contact == 1 or not self.rules.touching:
            return np.ones(len(rows))
        apart, touch = apart_table(self.rules), np.full(len(rows), True)
        if apart:
            one, other = (rows[:, seats] for seats in np.triu_indices(rows.shape[1], 1))
            words = apart.conflicts[one, other >> 6]
            touch = (words >> (other & 63).astype(np.uint64) & np.uint64(1)).any(axis=1)
        return np.where(touch, self._contact, 1.0)

    def sampled_factors(self, rows: Ints) -> Floats:
        """Each layout's factor, for one random order of its twins."""
        if not self._sequential:
            return self._contact_factors(rows)
        seated = self._seated(rows)
        for seats in self._twins:
            seated[:, seats] = self._rng.permuted(seated[:, seats], axis=1)
        return self._chance_in_order(seated)

    def _factors(self, rows: Ints) -> Floats:
        if not self._sequential:
            return self._contact_factors(rows)
        seated, total = self._seated(rows), np.zeros(len(rows))
        for orders in product(*map(permutations, self._twins)):
            swapped = seated.copy()
            for seats, order in zip(self._twins, orders, strict=True):
                swapped[:, seats] = seated[:, list(order)]
            total += self._chance_in_order(swapped)
        return total

    def _listed(self, limit: int) -> Ints | None:
        """Every layout that fits, or None if there are over `limit` on the way."""
        table, position = self._table, self.position
        allowed = admissible(table, position)
        rows, _, complete = explain(table, position, allowed, limit, False)
        if not complete:
            return None
        hidden, every = untouched(table, position, allowed), np.arange(len(table.kinds))
        conflicts = np.pad(table.conflicts, ((0, 1), (0, 0)))  # the padding -1 blocks nothing
        latest, done = np.full(len(rows), -1), []
        while len(rows):
            whole = rows[:, -1] >= 0
            done.append(rows[whole])
            rows, latest = rows[~whole], latest[~whole]
            if len(rows) * len(every) > 200 * limit:
                return None
            free = hidden & ~np.bitwise_or.reduce(conflicts[rows], axis=1)
            kinds = np.append(table.kinds, -1)[rows][:, :, None]
            wanted = ((kinds == np.arange(len(table.counts))).sum(axis=1) < table.counts).argmax(1)
            options = np.unpackbits(free.view(np.uint8), axis=1, bitorder="little").view(np.bool_)
            # Hidden ships go down in rising order, so that each layout comes once.
            options &= (table.kinds == wanted[:, None]) & (every > latest[:, None])
            if options.sum() > limit:
                return None
            parents, latest = options.nonzero()
            rows = rows[parents]
            rows[np.arange(len(rows)), (rows < 0).argmax(axis=1)] = latest
        return np.concatenate(done)

    def exact_uses(self, layouts: float) -> Floats | None:
        """The weight of the layouts that use each placement; None if `layouts` are too many."""
        orders = prod(factorial(len(seats)) for seats in self._twins)
        most = 5 * MOST_LAYOUTS // max(len(self._kinds), 5)
        if max(layouts, 200) * orders > most or (rows := self._listed(most)) is None:
            return None
        weights = self.weights[rows].prod(axis=1) * self._factors(rows)
        uses = np.bincount(rows.ravel(), weights.repeat(rows.shape[1]), len(self.weights))
        return uses.astype(np.float64)
