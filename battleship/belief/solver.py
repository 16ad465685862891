"""The best possible mean on a small board, by exhaustive search."""

from itertools import permutations, product
from math import factorial, prod
from typing import Any

import numba
import numpy as np

from battleship.belief.layouts import list_layouts, scramble
from battleship.belief.placements import (
    Bits,
    Ints,
    bit,
    lowest,
    placements,
    position_of,
    without_lowest,
)
from battleship.game.histories import Histories
from battleship.game.rules import Rules, RulesLike, as_rules, is_whole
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
                layout += scramble(scramble(rest) + np.uint64(answers[row, ship, 1]))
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
                codes[index] = answers[row, ship, 0 if afloat else 1]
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


def _ships(rules: Rules) -> tuple[Bits, Ints] | None:
    """Each layout's ships, and what a hit and a sink of each would answer. None if too many."""
    if rules.cells > MAX_CELLS:
        return None
    layouts = list_layouts(placements(rules), position_of(Histories(rules, 1)), MAX_LAYOUTS)
    if layouts is None:
        return None
    ships, sinks = layouts.piece_masks[0][layouts.pieces], layouts.answers[layouts.pieces]
    if not layouts.named_hits:
        return ships, np.stack([np.zeros_like(sinks), sinks], axis=-1)
    # Hits tell twins apart, so each way to name them is a layout of its own.
    lengths = np.sort(rules.fleet)
    twins = [np.flatnonzero(lengths == length) for length in np.unique(lengths[lengths > 1])]
    if len(ships) * prod(factorial(len(group)) for group in twins) > MAX_LAYOUTS:
        return None
    singles = np.zeros((lengths == 1).sum(), dtype=np.int64)  # these sink at once, so stay alike
    namings = [np.concatenate([singles, *names]) for names in product(*map(permutations, twins))]
    names = np.repeat(namings, len(ships), axis=0)
    return np.tile(ships, (len(namings), 1)), np.stack([2 * names, 2 * names + 1], axis=-1)


def optimal_turns(rules: RulesLike, positions: int = POSITIONS) -> float:
    """The lowest mean that any player can reach when all layouts are equally likely.

    It suits boards of about 4x4, and gives up with an error after `positions` positions.
    """
    if not is_whole(positions) or positions < 0:
        raise BattleshipError(f"positions must be a whole number of 0 or more, not {positions!r}.")
    rules, limit = as_rules(rules), min(int(positions), 2**62)
    if listed := _ships(rules):
        memo = numba.typed.Dict.empty(numba.uint64, numba.int64)
        rows, none = np.arange(len(listed[0])), np.uint64(0)
        misses = _fewest_misses(*listed, rows, none, 1 << 40, memo, limit)
        if len(memo) < limit:
            return sum(rules.fleet) + misses / len(rows)
    raise BattleshipError(
        f"The fleet {list(rules.fleet)} on a {rules.width}x{rules.height} board is too much to "
        "solve exactly. Try two ships on a board of about 4x4."
    )
