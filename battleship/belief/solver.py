"""The best possible mean on a small board, by exhaustive search."""

from typing import Any

import numba
import numpy as np

from battleship.belief.layouts import Layouts, list_layouts, scramble
from battleship.belief.placements import Bits, Ints, bit, lowest, placements, without_lowest
from battleship.belief.player import position_of
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel

MAX_LAYOUTS, MAX_CELLS = 5000, 64
POSITIONS = 5_000_000
MISSED = -1


@kernel
def _survey(ships: Bits, answers: Ints, rows: Ints, struck: np.uint64) -> tuple[np.uint64, Ints]:
    """A hash of what is left of these layouts, and how many of them cover each cell."""
    key, covers = np.uint64(0), np.zeros(MAX_CELLS, dtype=np.int64)
    for row in rows:
        layout = np.uint64(0)
        for ship in range(ships.shape[1]):
            rest = ships[row, ship] & ~struck
            if rest:
                layout += scramble(scramble(rest) + np.uint64(answers[row, ship]))
            while rest:
                covers[lowest(rest)] += 1
                rest = without_lowest(rest)
        key += scramble(layout)
    return key, covers


@kernel
def _fire(ships: Bits, answers: Ints, rows: Ints, struck: np.uint64, cell: int) -> Ints:
    """What each layout answers."""
    codes = np.full(len(rows), MISSED)
    for index, row in enumerate(rows):
        for ship in range(ships.shape[1]):
            if ships[row, ship] & bit(cell):
                afloat = ships[row, ship] & ~struck & ~bit(cell)
                codes[index] = 0 if afloat else answers[row, ship]
    return codes


@kernel
def _select(rows: Ints, codes: Ints, code: int) -> Ints:
    """`rows[codes == code]`, which numba is slow to compile and to run."""
    chosen, count = np.empty_like(rows), 0
    for index, row in enumerate(rows):
        chosen[count] = row
        count += codes[index] == code
    return chosen[:count]


@kernel
def _before_a_hit(covers: Ints, layouts: int) -> int:
    """A lower bound on the misses: as if the best cells hit no layout twice."""
    misses, rest = 0, covers.copy()
    while layouts > 0:
        cell = rest.argmax()
        layouts, rest[cell] = layouts - rest[cell], 0
        misses += max(layouts, 0)
    return misses


@numba.njit  # not a kernel, since numba cannot cache a recursive function safely
def _fewest_misses(
    ships: Bits, answers: Ints, rows: Ints, struck: np.uint64, bound: int, memo: Any, limit: int
) -> int:
    """The least total of misses over `rows`; or, if that is `bound` or more, a lower bound on it.

    `memo` maps a position to twice its lower bound, plus 1 if that is exact.
    """
    if len(rows) < 2 or len(memo) >= limit:
        return 0
    key, covers = _survey(ships, answers, rows, struck)
    known = memo[key] if key in memo else 0  # noqa: SIM401 - `get` gives an optional type
    if known & 1 or known >> 1 >= bound or not covers.any():
        return known >> 1
    if not known:
        known = 2 * _before_a_hit(covers, len(rows))
        if known >> 1 >= bound:
            return known >> 1
    best, floor = bound, 1 << 60
    while best > known >> 1 and covers.any():
        cell = int(covers.argmax())
        total, covers[cell] = len(rows) - covers[cell], 0
        if total < best:
            codes = _fire(ships, answers, rows, struck, cell)
            for code in range(MISSED, codes.max() + 1):
                if total < best:
                    child, after = _select(rows, codes, code), struck | bit(cell)
                    total += _fewest_misses(ships, answers, child, after, best - total, memo, limit)
        best, floor = min(best, total), min(floor, total)
    memo[key] = 2 * floor + (floor < bound)
    return floor


def _ships(layouts: Layouts) -> tuple[Bits, Ints]:
    return layouts.piece_masks[0][layouts.pieces], layouts.answers[layouts.pieces]


def optimal_turns(rules: Rules, positions: int = POSITIONS) -> float:
    """The lowest mean that any player can reach when all layouts are equally likely.

    It suits boards of about 4x4, and gives up with an error after `positions` positions.
    """
    layouts = None
    if rules.cells <= MAX_CELLS:
        layouts = list_layouts(placements(rules), position_of(Histories(rules, 1)), MAX_LAYOUTS)
    if layouts is not None:
        memo = numba.typed.Dict.empty(numba.uint64, numba.int64)
        rows, none = np.arange(len(layouts.weights)), np.uint64(0)
        misses = _fewest_misses(*_ships(layouts), rows, none, 1 << 40, memo, positions)
        if len(memo) < positions:
            return sum(rules.fleet) + misses / len(rows)
    raise BattleshipError(
        f"The fleet {list(rules.fleet)} on a {rules.width}x{rules.height} board is too much to "
        "solve exactly. Try two ships on a board of about 4x4."
    )
