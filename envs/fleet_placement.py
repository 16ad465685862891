"""Placing a fleet one ship at a time, with no dead ends."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import placements
from battleship.game.board import Board, Ship
from battleship.game.dealing import deal_grids
from battleship.game.rules import Rules
from battleship.game.spots import spots, spots_of
from battleship.support.seeds import random_state

SEARCH_STEPS = 2000  # for one spot; one that takes more counts as a dead end


@lru_cache(maxsize=16)
def _tables(rules: Rules) -> tuple[list[int], list[int], list[int]]:
    """As sets of spots, one bit each: what each spot blocks, and each ship's. Then one fleet."""
    table, plain = placements(rules), spots(rules)
    real = table.cells[:, 0] >= 0
    bits = np.unpackbits(table.conflicts.view(np.uint8), axis=1, bitorder="little")[real][:, real]
    blocks = [int.from_bytes(row, "little") for row in np.packbits(bits, 1, bitorder="little")]
    starts = plain.starts.tolist()
    own = [(1 << starts[kind + 1]) - (1 << starts[kind]) for kind in plain.ship_kinds]
    return blocks, own, spots_of(deal_grids(1, rules, random_state("fleet")), rules)[0].tolist()


class FleetPlacement:
    """One side's fleet, in the order of `rules.fleet`.

    An action is the ship's lowest, leftmost cell, plus the number of cells if it stands upright.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.ships = rules, list[Ship]()
        self._blocks, self._own, fleet = _tables(rules)
        self._free = (1 << len(self._blocks)) - 1
        self._options: dict[int, tuple[int, list[int]]] = {}
        self._offer(fleet[1:])

    @property
    def length(self) -> int:
        """That of the next ship, or 0 once all are placed."""
        return (*self.rules.fleet, 0)[len(self.ships)]

    def board(self) -> Board:
        """The finished fleet."""
        return Board(self.ships, self.rules)

    def mask(self) -> NDArray[np.int8]:
        """1 for each action after which the rest of the fleet still fits."""
        mask = np.zeros(2 * self.rules.cells, dtype=np.int8)
        mask[list(self._options)] = 1
        return mask

    def place(self, action: int) -> None:
        """Put the next ship down, by an action that the mask allows."""
        spot, rest = self._options[action]
        x, y, _, tall = spots(self.rules).boxes[spot].tolist()
        self.ships.append(Ship(x, y, self.length, tall == 1))
        self._free &= ~self._blocks[spot]
        self._options = {}
        if rest:
            self._offer(rest[1:])

    def _offer(self, rest: list[int]) -> None:
        """Find for each spot a way to place the later ships. The known one, `rest`, serves most."""
        table, ship, ways = spots(self.rules), len(self.ships), [rest]
        taken = [sum(1 << spot for spot in rest)]
        kind = table.ship_kinds[ship]
        for spot in range(table.starts[kind], table.starts[kind + 1]):
            if not self._free >> spot & 1:
                continue
            blocked = self._blocks[spot]
            way = next((w for w, bits in zip(ways, taken, strict=True) if not bits & blocked), None)
            if way is None and (way := self._search(self._free & ~blocked, ship + 1)) is not None:
                ways.append(way)
                taken.append(sum(1 << other for other in way))
            if way is not None:
                upright = table.boxes[spot, 3] > 1
                self._options[int(table.cells[spot, 0] + upright * self.rules.cells)] = spot, way

    def _search(self, free: int, first: int) -> list[int] | None:
        """Spots for the ships from `first` on, depth first."""
        stack: list[tuple[int, list[int]]] = [(free, [])]
        for _ in range(SEARCH_STEPS):
            if not stack:
                break
            free, chosen = stack.pop()
            if first + len(chosen) == len(self._own):
                return chosen
            if options := free & self._own[first + len(chosen)]:
                spot = (options & -options).bit_length() - 1
                stack.append((free & ~(1 << spot), chosen))
                stack.append((free & ~self._blocks[spot], [*chosen, spot]))
        return None
