"""Unbiased chances of what a shot will answer.

An *outcome* is a result with the name that it gives. Outcome 0 is a miss, or a repeat. The hits
come next and then the sinks: one of each, or one for each ship where they name it. Of twins that
no result has named yet, the first stands for all.
"""

from functools import lru_cache
from math import ceil, log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    lowest,
    placements,
    popcount,
    position_of,
    without_lowest,
)
from battleship.game.histories import Histories
from battleship.game.rules import HIT, SINK, UNKNOWN, Rules, is_whole
from battleship.luck.errors import Unavailable
from battleship.luck.sampling import Dealer, Proposal, draw, propose, uniform
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_state

SAMPLES, MAX_SAMPLES = 32, 10_000
PILOT = 4000  # draws on the empty board, to see how crowded it is
LEAST_FIT = 0.01
MAX_ANCHOR_DRAWS = 50_000  # for one shot, going by the pilot
PATIENCE = 2_000_000  # draws for one anchor, beyond which a history counts as impossible
RESIDUE = 1e-4  # the most often that an anchor may fall short of an exact draw


@lru_cache(maxsize=16)
def dealer_for(rules: Rules) -> Dealer:
    """What drawing needs to know of these rules. Raises `Unavailable` if it would take too long."""
    table = placements(rules)
    order = table.ship_kinds.argsort(kind="stable")
    dealer = Dealer(
        sequential=rules.placement == "sequential",
        seats=order.argsort(),
        kinds=table.ship_kinds[order],
        spots=np.bincount(table.kinds[table.cells[:, 0] >= 0]),
        hits_name=rules.names_ship(HIT),
        sinks_name=rules.names_ship(SINK),
        silent=rules.sinks == "silent",
        fit=1.0,
        burn_in=1,
    )
    empty = propose(table, dealer, position_of(Histories(rules, 1)))
    weights = draw(table, dealer, empty, PILOT, random_state("pilot"))[1]
    weights = weights[weights > 0]
    fit = len(weights) / PILOT
    if fit >= LEAST_FIT:
        # Each step of the anchor's chain forgets its start with at least this chance.
        forgets = 0.9 * weights.min() / weights.max()
        burn_in = ceil(log(RESIDUE) / log(1 - forgets)) if dealer.sequential else 1
        if burn_in / fit <= MAX_ANCHOR_DRAWS:
            return dealer._replace(fit=fit, burn_in=burn_in)
    raise Unavailable(
        f"The fleet {list(rules.fleet)} is too crowded on a {rules.width}x{rules.height} board: "
        "unbiased chances would take far too many samples."
    )


@kernel
def first_sink(dealer: Dealer) -> int:
    """The first outcome that is a sink."""
    return 1 + (len(dealer.seats) if dealer.hits_name else 1)


def count_outcomes(rules: Rules) -> int:
    """How many outcomes a shot has."""
    return 1 + sum(len(rules.fleet) if rules.names_ship(result) else 1 for result in (HIT, SINK))


@kernel
def _answers(table: Placements, dealer: Dealer, position: Position, named: Ints, cell: int) -> Ints:
    """The outcome of a shot at `cell` for a ship on each placement; 0 for those that miss it."""
    results, _, names = position
    answers = np.zeros(len(table.kinds), dtype=np.int64)
    for word in range(table.through.shape[1]):
        rest, kind, unnamed = table.through[cell, word], table.kinds[64 * word], 0
        for ship in range(len(dealer.seats) - 1, -1, -1):
            if table.ship_kinds[ship] == kind and not named[dealer.seats[ship]]:
                unnamed = ship
        while rest:
            spot = 64 * word + lowest(rest)
            rest, name, unfired = without_lowest(rest), -1, 0
            for step in range(table.lengths[kind]):
                name = max(name, names[table.cells[spot, step]])
                unfired += results[table.cells[spot, step]] == UNKNOWN
            name = unnamed if name < 0 else name
            if unfired == 1 and not dealer.silent:
                answers[spot] = first_sink(dealer) + name * dealer.sinks_name
            else:
                answers[spot] = 1 + name * dealer.hits_name
    return answers


@kernel
def _expect(
    table: Placements, dealer: Dealer, proposal: Proposal, answers: Ints, cell: int, out: Floats
) -> None:
    """Add the exact mean, over unweighted draws, of the ships that would give each outcome."""
    running, before = proposal.running, 0.0
    for row in range(len(running)):
        share, before = (running[row] - before) / running[-1], running[row]
        for seat in range(len(dealer.kinds) if share > 0 else 0):
            spot, kind = proposal.seated[row, seat], dealer.kinds[seat]
            if spot >= 0:
                out[answers[spot]] += share
                continue
            for word in range(table.words[kind], table.words[kind + 1]):
                there = proposal.free[row, word] & table.through[cell, word]
                if there:
                    each = share / proposal.room[row, kind]
                    out[answers[64 * word + lowest(there)]] += each * popcount(there)


@kernel
def _anchor(
    table: Placements, dealer: Dealer, proposal: Proposal, state: Bits
) -> tuple[Ints, float]:
    """One layout from the true posterior, and its weight; which is 0 if none turns up.

    Under uniform placement the first draw without a clash is one. Otherwise such draws feed a
    Metropolis chain, whose error shrinks by a constant factor with each of its `burn_in` steps.
    """
    layout, weight, steps = np.zeros(len(dealer.seats), dtype=np.int64), 0.0, 0
    block = dealer.burn_in + 3
    for _ in range(PATIENCE // block):
        layouts, weights = draw(table, dealer, proposal, block, state)
        for index in range(block):
            if weights[index] > 0:
                if uniform(state) * weight < weights[index]:
                    weight = weights[index]
                    for seat in range(len(layout)):
                        layout[seat] = layouts[index, seat]
                steps += 1
                if steps == dealer.burn_in:
                    return layout, weight
    return layout, 0.0


@kernel
def _chances(
    table: Placements,
    dealer: Dealer,
    position: Position,
    cell: int,
    draws: int,
    state: Bits,
    out: Floats,
) -> bool:
    """Fill in the chances of all outcomes but the miss, and say whether they are unbiased.

    They are the draws' exact mean, plus the weighted mean of a sample less its plain mean. A
    weighted mean is a ratio, and so biased; but not once a true draw, the anchor, is in the sample.
    """
    proposal = propose(table, dealer, position)
    if len(proposal.running) == 0 or proposal.running[-1] == 0:
        return False
    anchor, total = _anchor(table, dealer, proposal, state)
    answers = _answers(table, dealer, position, proposal.named, cell)
    _expect(table, dealer, proposal, answers, cell, out)
    if total == 0:
        return False
    weighted, plain = np.zeros(len(out)), np.zeros(len(out))
    for spot in anchor:
        weighted[answers[spot]] += total
    layouts, weights = draw(table, dealer, proposal, draws, state)
    for index in range(draws):
        total += weights[index]
        for seat in range(len(anchor)):
            answer = answers[layouts[index, seat]]
            if answer:
                weighted[answer] += weights[index]
                plain[answer] += 1
    for outcome in range(1, len(out)):
        out[outcome] += weighted[outcome] / total - plain[outcome] / draws
    return proposal.complete


@kernel
def _chances_each(
    table: Placements,
    dealer: Dealer,
    arrays: Position,
    cells: Ints,
    draws: int,
    state: Bits,
    out: Floats,
    unbiased: NDArray[np.bool_],
) -> None:
    for row, cell in enumerate(cells):
        position = (arrays[0][row], arrays[1][row], arrays[2][row])
        if position[0][cell] == UNKNOWN:
            unbiased[row] = _chances(table, dealer, position, cell, draws, state, out[row])
        out[row, 0] = 1.0
        for answer in range(1, out.shape[1]):
            out[row, 0] -= out[row, answer]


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


def outcome_chances(
    rules: Rules, positions: Position, cells: ArrayLike, state: Bits, samples: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """The chances, indexed [row, outcome], and for each row whether they are unbiased."""
    shots, dealer = _indices(cells, rules.cells, "cell"), dealer_for(rules)
    if len(shots) != len(positions[0]):
        raise BattleshipError(f"Give one cell for each of the {len(positions[0])} games.")
    if not is_whole(samples) or not 1 <= samples <= MAX_SAMPLES:
        raise BattleshipError(f"samples must be from 1 to {MAX_SAMPLES}, not {samples!r}.")
    if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (np.uint64, (1,)):
        raise BattleshipError("state must come from battleship.support.seeds.random_state.")
    chances = np.zeros((len(shots), count_outcomes(rules)))
    unbiased, draws = np.ones(len(shots), dtype=np.bool_), ceil(samples / dealer.fit)
    _chances_each(placements(rules), dealer, positions, shots, draws, state, chances, unbiased)
    return chances, unbiased


def hit_chances(
    histories: Histories, games: ArrayLike, cells: ArrayLike, state: Bits, samples: int = SAMPLES
) -> Floats:
    """For each of `games`, the chance that a shot at its cell hits or sinks; 0 for a repeat.

    The chances are unbiased under `rules.placement`. They are noisy, and may stray a little outside
    [0, 1]: clipping would bias them. It advances `state`, and raises `Unavailable` on a board that
    is too crowded.
    """
    positions = positions_of(histories, games)
    return 1 - outcome_chances(histories.rules, positions, cells, state, samples)[0][:, 0]
