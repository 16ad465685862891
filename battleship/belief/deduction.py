"""What logic alone says about the sinks: which cells went down, and which ships are left."""

import numpy as np
from numpy.typing import NDArray

from battleship.game.histories import REVISION, Histories
from battleship.game.rules import HIT, SINK
from battleship.support.jit import kernel

STEPS = 200_000  # per game; only a huge, tightly packed fleet has more ways to be explained


@kernel
def _is_alone(results: NDArray[np.int8], width: int, first: int, last: int, length: int) -> bool:
    """Whether no hit touches the ship that runs from cell `first` to cell `last`."""
    hits = 0
    for y in range(max(first // width - 1, 0), min(last // width + 2, len(results) // width)):
        for x in range(max(first % width - 1, 0), min(last % width + 2, width)):
            hits += results[x + width * y] >= HIT
    return hits == length


@kernel
def _list_wrecks(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    fleet: NDArray[np.int64],
    width: int,
    apart: bool,
    wrecks: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> int:
    """List each sink's possible wrecks as (ship, first cell, stride), and count the sinks.

    A wreck's other cells are all earlier hits that name no other ship.
    Sink i's wrecks begin at row `starts[i]`.
    """
    sinks = row = 0
    for sink in range(len(results)):
        if results[sink] != SINK:
            continue
        for axis in range(2):
            stride, along = (width, sink // width) if axis else (1, sink % width)
            side = len(results) // width if axis else width
            before = after = 0
            for sign in (-1, 1):
                run, cell = 0, sink + sign * stride
                while 0 <= along + sign * (run + 1) < side:
                    if results[cell] != HIT or times[cell] > times[sink]:
                        break
                    if 0 <= names[cell] != names[sink]:
                        break
                    run, cell = run + 1, cell + sign * stride
                before, after = after, run
            for ship in range(len(fleet)):
                length = fleet[ship]
                if 0 <= names[sink] != ship or (length == 1 and axis):
                    continue
                for back in range(max(length - 1 - after, 0), min(before, length - 1) + 1):
                    first = sink - back * stride
                    last = first + (length - 1) * stride
                    if not apart or _is_alone(results, width, first, last, length):
                        wrecks[row, 0], wrecks[row, 1], wrecks[row, 2] = ship, first, stride
                        row += 1
        sinks += 1
        starts[sinks] = row
        if sinks == len(fleet):
            break
    return sinks


@kernel
def _deduce(
    wrecks: NDArray[np.int64],
    starts: NDArray[np.int64],
    fleet: NDArray[np.int64],
    named: bool,
    sunk: NDArray[np.float32],
    afloat: NDArray[np.float32],
) -> NDArray[np.int64]:
    """Walk every way to give each sink a wreck of its own. Tally them, and return their number.

    Row 0 counts all ways, and row 1 those that account for the most hits. An unnamed sink takes
    the first unused ship of a length, so twins don't count a way twice.
    """
    sinks = len(starts) - 1
    taken, used = np.zeros(sunk.shape[1], np.bool_), np.zeros(len(fleet), np.bool_)
    choice, ways = starts - 1, np.zeros(2, np.int64)
    depth = covered = most = 0
    for _ in range(STEPS):
        if depth == sinks:
            if covered > most:
                most, ways[1], sunk[1], afloat[1] = covered, 0, 0, 0
            for row in range(2 if covered == most else 1):
                ways[row] += 1
                for cell in range(len(taken)):
                    sunk[row, cell] += np.float32(taken[cell])
                for ship in range(len(fleet)):
                    afloat[row, ship] += not used[ship]
        else:
            choice[depth] += 1
        forward = depth < sinks and choice[depth] < starts[depth + 1]
        if not forward:
            choice[depth] = starts[depth] - 1
            depth -= 1
            if depth < 0:
                break
        wreck = choice[depth]
        ship, first, stride = wrecks[wreck, 0], wrecks[wreck, 1], wrecks[wreck, 2]
        if forward:
            clash = used[ship]
            for twin in range(0 if named else ship):
                clash |= fleet[twin] == fleet[ship] and not used[twin]
            for step in range(fleet[ship]):
                clash |= taken[first + step * stride]
            if clash:
                continue
            depth += 1
        used[ship] = forward
        covered += fleet[ship] if forward else -fleet[ship]
        for step in range(fleet[ship]):
            taken[first + step * stride] = forward
    return ways


@kernel
def _refresh(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    fleet: NDArray[np.int64],
    named: bool,
    width: int,
    apart: bool,
    seen: NDArray[np.int64],
    sunk: NDArray[np.float32],
    afloat: NDArray[np.float32],
) -> None:
    ships = len(fleet)
    each = np.empty((2, ships), np.float32)
    wrecks, starts = np.empty((2 * ships * fleet.sum(), 3), np.int64), np.zeros(ships + 1, np.int64)
    for game in range(len(results)):
        if seen[game] == counters[game, REVISION]:
            continue
        seen[game] = counters[game, REVISION]
        sinks = _list_wrecks(
            results[game], times[game], names[game], fleet, width, apart, wrecks, starts
        )
        sunk[game], each[:] = 0, 0
        ways = _deduce(wrecks, starts[: sinks + 1], fleet, named, sunk[game], each)
        for row in range(2):
            if ways[row] == 0:  # out of steps, or an impossible history
                ways[row], each[row] = 1, 1 - sinks / ships
                for cell in range(results.shape[1]):
                    sunk[game, row, cell] = results[game, cell] == SINK
            for cell in range(results.shape[1]):
                sunk[game, row, cell] /= np.float32(ways[row])
            for ship in range(ships):
                total = twins = 0.0
                for other in range(ships):
                    if other == ship or (fleet[other] == fleet[ship] and not named):
                        total, twins = total + each[row, other], twins + 1
                afloat[game, row, ship] = total / (twins * ways[row])


class Deductions:
    """Averages over all ways to explain each game's sinks. They change only when a ship sinks.

    `sunk[game, row, cell]` is the share of ways in which the cell belongs to a sunk ship, and
    `afloat[game, row, ship]` the share in which the ship is still afloat. Row 0 counts all ways,
    and row 1 only the plainest: those that leave the fewest hits unexplained.
    """

    def __init__(self, histories: Histories) -> None:
        rules, games = histories.rules, len(histories)
        sunk = np.zeros((games, 2, rules.cells), dtype=np.float32)
        afloat = np.ones((games, 2, len(rules.fleet)), dtype=np.float32)
        self._outputs = (sunk, afloat)
        fleet, named = np.array(rules.fleet), rules.names_ship(SINK)
        seen = np.full(games, -1, dtype=np.int64)
        self._inputs = (*histories.arrays, fleet, named, rules.width, not rules.touching, seen)

    def refresh(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Catch up with the histories, and return `sunk` and `afloat`."""
        _refresh(*self._inputs, *self._outputs)
        return self._outputs
