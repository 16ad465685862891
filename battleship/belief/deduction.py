"""What logic alone says about the sinks: which cells went down, and which ships are left."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.histories import REVISION, Histories
from battleship.game.jit import kernel
from battleship.game.rules import HIT, SINK

STEPS = 200_000  # per game; only a huge, tightly packed fleet has more ways to be explained


@kernel
def _wreck(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    taken: NDArray[np.int64],
    width: int,
    apart: bool,
    sink: int,
    length: int,
    way: int,
) -> tuple[int, int]:
    """The (first cell, stride) of way number `way` through a sink, or stride 0 if it can't be.

    Every other cell of a ship that went down there is an earlier hit that no other wreck holds.
    """
    lying, back = way < length, way % length
    along, side = (sink % width, width) if lying else (sink // width, len(results) // width)
    if along < back or along - back + length > side or (length == 1 and not lying):
        return 0, 0
    stride = 1 if lying else width
    first, last = sink - back * stride, sink + (length - 1 - back) * stride
    for cell in range(first, last + 1, stride):
        if cell != sink and (results[cell] != HIT or times[cell] > times[sink] or taken[cell]):
            return 0, 0
    if apart:
        around = 0
        for y in range(max(first // width - 1, 0), min(last // width + 2, len(results) // width)):
            for x in range(max(first % width - 1, 0), min(last % width + 2, width)):
                around += results[x + width * y] >= HIT
        if around > length:
            return 0, 0
    return first, stride


@kernel
def _deduce(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    fleet: NDArray[np.int64],
    width: int,
    apart: bool,
    sunk: NDArray[np.float32],
    afloat: NDArray[np.float32],
) -> None:
    """Walk every way to give each sink a wreck of its own, and average over them.

    Row 0 of `sunk` and `afloat` averages all ways, and row 1 those that account for the most hits.
    An unnamed sink takes the first unused ship of a length, so twins don't count a way twice.
    """
    sunk[:] = 0
    afloat[:] = 1
    sinks = np.nonzero(results == SINK)[0]
    if len(sinks) == 0:
        return
    per_ship = 2 * width + 2 * (len(results) // width)
    taken = np.zeros(len(results), np.int64)  # 1 + the depth of the wreck on each cell
    used = np.zeros(len(fleet), np.int64)
    choice = np.full(len(sinks) + 1, -1, np.int64)
    ways = np.zeros(2, np.int64)
    depth = steps = most = 0
    afloat[:] = 0
    while depth >= 0 and steps < STEPS:
        steps += 1
        if depth == len(sinks):
            covered = 0
            for ship in range(len(fleet)):
                covered += used[ship] * fleet[ship]
            if covered > most:
                most, ways[1], sunk[1], afloat[1] = covered, 0, 0, 0
            for row in range(2 if covered == most else 1):
                ways[row] += 1
                for cell in range(len(results)):
                    sunk[row, cell] += taken[cell] > 0
                for ship in range(len(fleet)):
                    afloat[row, ship] += 1 - used[ship]
            depth -= 1
        if choice[depth] >= 0:
            used[choice[depth] // per_ship] = 0
            for cell in range(len(results)):
                if taken[cell] == depth + 1:
                    taken[cell] = 0
        sink, option, first, stride = sinks[depth], choice[depth], 0, 0
        while stride == 0 and option + 1 < len(fleet) * per_ship:
            option += 1
            ship, way = option // per_ship, option % per_ship
            skip = used[ship] > 0 or way >= 2 * fleet[ship] or 0 <= names[sink] != ship
            if names[sink] < 0:
                for twin in range(ship):
                    skip |= fleet[twin] == fleet[ship] and used[twin] == 0
            if skip:
                option = (ship + 1) * per_ship - 1
            else:
                first, stride = _wreck(results, times, taken, width, apart, sink, fleet[ship], way)
        if stride == 0:
            choice[depth] = -1
            depth -= 1
        else:
            choice[depth] = option
            used[ship] = 1
            taken[first : first + fleet[ship] * stride : stride] = depth + 1
            depth += 1
    left = max(1 - len(sinks) / len(fleet), 0)
    for row in range(2):
        for cell in range(len(results)):
            sunk[row, cell] = sunk[row, cell] / ways[row] if ways[row] else results[cell] == SINK
        for ship in range(len(fleet)):
            afloat[row, ship] = afloat[row, ship] / ways[row] if ways[row] else left


@kernel
def _refresh(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    fleet: NDArray[np.int64],
    twins: NDArray[np.float32],
    width: int,
    apart: bool,
    seen: NDArray[np.int64],
    sunk: NDArray[np.float32],
    afloat: NDArray[np.float32],
) -> None:
    each = np.empty((2, len(fleet)), np.float32)
    for game in range(len(results)):
        if seen[game] != counters[game, REVISION]:
            seen[game] = counters[game, REVISION]
            _deduce(results[game], times[game], names[game], fleet, width, apart, sunk[game], each)
            for row in range(2):
                for ship in range(len(fleet)):
                    afloat[game, row, ship] = 0
                    for other in range(len(fleet)):
                        afloat[game, row, ship] += twins[ship, other] * each[row, other]


class Deductions:
    """Averages over all ways to explain each game's sinks. They change only when a ship sinks.

    `sunk[game, cell]` is the share of ways in which the cell belongs to a sunk ship, and
    `afloat[game, ship]` the share in which the ship is still afloat. `plain_sunk` and
    `plain_afloat` count only the plainest ways: those that leave the fewest hits unexplained.
    """

    def __init__(self, histories: Histories) -> None:
        rules, games = histories.rules, len(histories)
        sunk = np.zeros((games, 2, rules.cells), dtype=np.float32)
        afloat = np.ones((games, 2, len(rules.fleet)), dtype=np.float32)
        self.sunk, self.plain_sunk = sunk[:, 0], sunk[:, 1]
        self.afloat, self.plain_afloat = afloat[:, 0], afloat[:, 1]
        self._outputs = (sunk, afloat)
        fleet = np.array(rules.fleet)
        alike = np.eye(len(fleet)) if rules.sinks == "named" else fleet[:, None] == fleet
        twins = (alike / alike.sum(axis=1, keepdims=True)).astype(np.float32)
        seen = np.full(games, -1, dtype=np.int64)
        self._inputs = (*histories.arrays, fleet, twins, rules.width, not rules.touching, seen)

    def refresh(self) -> "Deductions":
        """Catch up with the histories."""
        _refresh(*self._inputs, *self._outputs)
        return self
