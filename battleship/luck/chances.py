"""Unbiased chances of what a shot will answer.

An *outcome* is a result with the name that it gives. Outcome 0 is a miss, or a repeat. The hits
come next and then the sinks: one of each, or one for each ship where they name it. Of twins that
no result has named yet, the first stands for all.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship.belief.estimate import Estimate, full_estimate
from battleship.belief.placements import (
    HITS,
    NAMED,
    SILENT,
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    lowest,
    placements,
    position_of,
    unsigned,
    without_lowest,
)
from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Rules, is_whole
from battleship.luck.sampling import Proposal, draw, named_cells, propose, uniform
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_state

SAMPLES, MAX_SAMPLES = 32, 10_000
POSSIBLE = 1e-30  # a chance of exactly 0 is kept for outcomes that cannot come up
PILOT = 4000  # draws on the empty board, to see how crowded it is
LEAST_FIT = 0.01
HEADROOM = 2.0  # the ceiling on weights, over the greatest in the pilot
MAX_EXACT_DRAWS = 10_000  # to get one exact draw, going by the pilot
PATIENCE, BLOCK = 2_000_000, 4  # the draws after which a history counts as impossible


class Unavailable(BattleshipError):
    """The luck cannot be taken out under these rules. The message says why."""


class Sampling(NamedTuple):
    """What it takes to imitate the rules' placement."""

    sequential: bool
    fit: float  # the share of draws on an empty board in which no ships clash
    ceiling: float  # no draw weighs more


@lru_cache(maxsize=16)
def sampling_for(rules: Rules) -> Sampling:
    """Try drawing on an empty board. Raises `Unavailable` if it would take too long."""
    table, empty = placements(rules), position_of(Histories(rules, 1))
    sequential = rules.placement == "sequential"
    proposal = propose(table, empty, full_estimate(table, empty, None, False))
    weights = draw(table, proposal, sequential, PILOT, random_state("pilot"))[2]
    if (fit := len(weights) / PILOT) >= LEAST_FIT:
        ceiling = HEADROOM * weights.max() if sequential else 1.0
        if ceiling / weights.min() / fit <= MAX_EXACT_DRAWS:
            return Sampling(sequential, fit, ceiling)
    raise Unavailable(
        f"The fleet {list(rules.fleet)} is too crowded on a {rules.width}x{rules.height} board: "
        "unbiased chances would take far too many samples."
    )


def outcome_meanings(rules: Rules) -> tuple[Ints, Ints]:
    """Each outcome's result, and the ship that it names or -1."""
    meanings = [(MISS, -1)]
    for result in (HIT, SINK):
        ships = range(len(rules.fleet)) if rules.names_ship(result) else [-1]
        meanings += [(result, ship) for ship in ships]
    results, names = np.array(meanings).T
    return results, names


@kernel
def keep_possible(found: Estimate, out: Floats) -> None:
    """Copy an estimate's chances. If it skipped explanations, no admissible placement gets 0."""
    for spot in range(len(out)):
        out[spot] = found.chances[spot]
    if not found.complete:
        for word in range(len(found.allowed)):
            rest = found.allowed[word]
            while rest:
                out[unsigned(64 * word + lowest(rest))] += POSSIBLE
                rest = without_lowest(rest)


@kernel
def _answers(
    table: Placements, position: Position, estimate: Floats, cell: int, out: Floats
) -> NDArray[np.uint8]:
    """The outcome of a shot at `cell` for a ship on each placement; 0 for those that miss it.

    It adds each placement's chance in `estimate` to its outcome's in `out`.
    """
    results, _, names = position
    answers, named_at = np.zeros(len(table.kinds), dtype=np.uint8), named_cells(table, position)
    first_sink = 1 + (len(table.ship_kinds) if table.sinks == HITS else 1)
    for word in range(table.through.shape[1]):
        rest, kind, unnamed = table.through[cell, word], table.kinds[64 * word], 0
        for ship in range(len(named_at) - 1, -1, -1):
            if table.ship_kinds[ship] == kind and named_at[ship] < 0:
                unnamed = ship
        while rest:
            spot = 64 * word + lowest(rest)
            rest, name, unfired = without_lowest(rest), -1, 0
            if estimate[spot] == 0:
                continue
            for step in range(table.lengths[kind]):
                name = max(name, names[table.cells[spot, step]])
                unfired += results[table.cells[spot, step]] == UNKNOWN
            name = unnamed if name < 0 else name
            if unfired == 1 and table.sinks != SILENT:
                answers[spot] = first_sink + (name if table.sinks in (NAMED, HITS) else 0)
            else:
                answers[spot] = 1 + (name if table.sinks == HITS else 0)
            out[answers[spot]] += estimate[spot]
    return answers


@kernel
def _exact_draw(
    table: Placements, proposal: Proposal, sampling: Sampling, state: Bits
) -> tuple[Ints, float]:
    """One layout from the true posterior, by rejection, and its weight; 0 if none turns up."""
    for _ in range(PATIENCE // BLOCK):
        layouts, _, weights = draw(table, proposal, sampling.sequential, np.int64(BLOCK), state)
        for index in range(len(weights)):
            if uniform(state) * sampling.ceiling < weights[index]:
                return layouts[index], weights[index]
    return np.zeros(0, dtype=np.int64), 0.0


@kernel
def shot_chances(
    table: Placements,
    sampling: Sampling,
    position: Position,
    found: Estimate,
    cell: int,
    samples: int,
    state: Bits,
    out: Floats,
) -> bool:
    """Fill zeros with the chances of all outcomes but the miss. False if that failed.

    Draws follow the fast estimate, and their importance weights w turn that into the posterior.
    With a(i) = 1 where draw i gives the outcome, and 0 elsewhere:

        chance = estimate + sum(w(i) * a(i)) / sum(w(i)) - mean(a(i))

    The estimate is the exact mean of the last term, so the two cancel on average, and take most of
    the noise with them (a control variate). The middle term is a ratio, and so biased; but not once
    one exact draw from the posterior is added to both of its sums (Midzuno's scheme).
    """
    estimate = np.empty(len(table.kinds))
    keep_possible(found, estimate)
    answers = _answers(table, position, estimate, cell, out)
    if found.total == 0 or samples == 0:
        return found.total > 0
    proposal = propose(table, position, found)
    exact, total = _exact_draw(table, proposal, sampling, state)
    if total == 0:
        return False
    weighted, plain = np.zeros(len(out)), np.zeros(len(out))
    for spot in exact:
        weighted[answers[spot]] += total
    # Only pairs of hidden ships clash, so fewer of them need fewer draws for the same samples.
    ships, hidden = len(exact), proposal.hidden_ships
    fit = sampling.fit ** (hidden * max(hidden - 1, 0) / max(ships * (ships - 1), 1))
    draws = np.int64(samples / fit + 0.5)
    layouts, clashing, weights = draw(table, proposal, sampling.sequential, draws, state)
    for index in range(len(layouts)):
        total += weights[index]
        for ship in range(ships):
            answer = answers[unsigned(layouts[index, ship])]
            if answer:
                weighted[answer] += weights[index]
                plain[answer] += 1
    for index in range(len(clashing)):
        for ship in range(ships):
            answer = answers[unsigned(clashing[index, ship])]
            if answer:
                plain[answer] += 1
    for outcome in range(1, len(out)):
        if out[outcome]:
            out[outcome] += weighted[outcome] / total - plain[outcome] / draws
            out[outcome] += POSSIBLE
    return True


@kernel
def _chances_each(
    table: Placements,
    sampling: Sampling,
    arrays: Position,
    cells: Ints,
    samples: int,
    state: Bits,
    out: Floats,
    unbiased: NDArray[np.bool_],
) -> None:
    for row, cell in enumerate(cells):
        position = (arrays[0][row], arrays[1][row], arrays[2][row])
        if position[0][cell] == UNKNOWN:
            found = full_estimate(table, position, None, samples == 0)
            done = shot_chances(table, sampling, position, found, cell, samples, state, out[row])
            unbiased[row] = done and (found.complete or samples == 0)
        _fill_miss(out[row])


@kernel
def _fill_miss(chances: Floats) -> None:
    chances[0] = 1.0
    for outcome in range(1, len(chances)):
        chances[0] -= chances[outcome]


@kernel
def estimated_chances(
    table: Placements, arrays: Position, cells: Ints, estimates: Floats, rows: Ints, out: Floats
) -> None:
    """The chances with no samples, where `estimates[rows]` are the positions' fast estimates."""
    for row, cell in enumerate(cells):
        position = (arrays[0][row], arrays[1][row], arrays[2][row])
        if position[0][cell] == UNKNOWN:
            _answers(table, position, estimates[rows[row]], cell, out[row])
        _fill_miss(out[row])


def positions_of(histories: Histories, games: ArrayLike) -> Position:
    """A copy of these games' results, times and names, each indexed [row of `games`, cell]."""
    rows = _indices(games, len(histories), "game")
    return histories.results[rows], histories.times[rows], histories.names[rows]


def _indices(values: ArrayLike, bound: int, what: str) -> Ints:
    array = np.asarray(values)
    whole = array.ndim == 1 and (array.dtype.kind in "iu" or not len(array))
    if not whole or ((array < 0) | (array >= bound)).any():
        raise BattleshipError(f"Each {what} must be a whole number from 0 to {bound - 1}.")
    return array.astype(np.int64)


def checked_cells(cells: ArrayLike, positions: Position) -> Ints:
    """The cells, if there is one on the board for each position."""
    games, size = positions[0].shape
    shots = _indices(cells, size, "cell")
    if len(shots) != games:
        raise BattleshipError(f"Give one cell for each of the {games} games.")
    return shots


def outcome_chances(
    rules: Rules, positions: Position, cells: ArrayLike, state: Bits, samples: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """The chances, indexed [row, outcome], and for each row whether they are unbiased."""
    shots = checked_cells(cells, positions)
    if not is_whole(samples) or not 0 <= samples <= MAX_SAMPLES:
        raise BattleshipError(f"samples must be from 0 to {MAX_SAMPLES}, not {samples!r}.")
    if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (np.uint64, (1,)):
        raise BattleshipError("state must come from battleship.luck.random_state.")
    # Without samples nothing is drawn, so the board may be as crowded as it likes.
    sampling = sampling_for(rules) if samples else Sampling(False, 1.0, 1.0)
    chances = np.zeros((len(shots), len(outcome_meanings(rules)[0])))
    unbiased, table = np.ones(len(shots), dtype=np.bool_), placements(rules)
    _chances_each(table, sampling, positions, shots, int(samples), state, chances, unbiased)
    return chances, unbiased


def hit_chances(
    histories: Histories, games: ArrayLike, cells: ArrayLike, state: Bits, samples: int = SAMPLES
) -> Floats:
    """For each of `games`, the chance that a shot at its cell hits or sinks; 0 for a repeat.

    The chances are unbiased under `rules.placement`. They are noisy, and may stray a little outside
    [0, 1]: clipping would bias them. It advances `state`, and raises `Unavailable` on a board that
    is too crowded. `samples=0` gives the fast estimate's chances, under any rules.
    """
    positions = positions_of(histories, games)
    return 1 - outcome_chances(histories.rules, positions, cells, state, samples)[0][:, 0]
