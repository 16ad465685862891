"""The classic placement counter."""

import numpy as np

from battleship.belief.balance import balanced_chances, possible
from battleship.belief.explanations import search
from battleship.belief.placements import Bits, Floats, Placements, Position, bit, position_of
from battleship.game.histories import Histories
from battleship.game.rules import HIT, SINK, UNKNOWN
from battleship.search.hunting import cell_chances
from battleship.search.player import ScoringPlayer, has_many_touching_ships
from battleship.support.jit import kernel

HIT_BONUS = 20.0  # a placement counts this many times over for each open hit that it covers
WRECK_BONUS = 8.0  # so does a reading of the sinks, for each hit that it accounts for
READINGS = 500


@kernel
def _read_sinks(table: Placements, position: Position, allowed: Bits) -> tuple[Floats, Floats]:
    """Each cell's share in a wreck, and the ships of each kind afloat.

    Both are averages over the ways to give each sink a wreck. A way that strands a hit, with no
    ship afloat that could cover it, is ruled out.
    """
    _, lengths, counts, _, words, kinds, cells, through, conflicts = table
    results, times, names = position
    sinks = results.copy()
    for cell in range(len(results)):
        sinks[cell] = SINK if results[cell] == SINK else UNKNOWN
    no = np.bool_(False)
    readings = search(table, (sinks, times, names), allowed, np.int64(READINGS), no, no)[0]
    sunk, afloat, total = np.zeros(len(results)), np.zeros(len(counts)), 1e-9
    for reading in readings:
        wrecked, lost = np.zeros(len(results)), np.zeros(len(counts))
        free, weight = allowed.copy(), 1.0
        for spot in reading:
            if spot >= 0:
                lost[kinds[spot]] += 1
                for step in range(lengths[kinds[spot]]):
                    wrecked[cells[spot, step]] = 1
                for word in range(len(free)):
                    free[word] &= ~conflicts[spot, word]
        for cell in range(len(results)):
            if results[cell] == HIT and not wrecked[cell]:
                covers = np.uint64(0)
                for kind in range(len(counts)):
                    if lost[kind] < counts[kind]:
                        for word in range(words[kind], words[kind + 1]):
                            covers |= free[word] & through[cell, word]
                weight *= covers != 0
            elif wrecked[cell]:
                weight *= WRECK_BONUS
        total += weight
        for cell in range(len(results)):
            sunk[cell] += weight * wrecked[cell]
        for kind in range(len(counts)):
            afloat[kind] += weight * lost[kind]
    for cell in range(len(results)):
        sunk[cell] /= total
    for kind in range(len(counts)):
        afloat[kind] = counts[kind] - afloat[kind] / total
    return sunk, afloat


@kernel
def _count(table: Placements, position: Position, allowed: Bits) -> Floats:
    """For each unfired cell, the weighted number of ways that a ship afloat could cover it."""
    results, lengths, cells = position[0], table.lengths, table.cells
    sunk, afloat = _read_sinks(table, position, allowed)
    factors, scores = np.zeros(len(results)), np.zeros(len(results))
    for cell in range(len(results)):
        if results[cell] == UNKNOWN:
            factors[cell] = 1
        elif results[cell] == HIT:
            factors[cell] = HIT_BONUS * max(1 - sunk[cell], 0.0)
    for spot, kind in enumerate(table.kinds):
        if allowed[spot >> 6] & bit(spot) and afloat[kind] > 0:
            weight = afloat[kind]
            for step in range(lengths[kind]):
                weight *= factors[cells[spot, step]]
            for step in range(lengths[kind]):
                scores[cells[spot, step]] += weight
    for cell in range(len(results)):
        scores[cell] *= results[cell] == UNKNOWN
    return scores


class Density(ScoringPlayer):
    """Counts each ship's placements on its own, after deducing from the sinks what has sunk."""

    def _scores(self, game: Histories) -> Floats:
        table, position = self._table, position_of(game)
        rules = self.rules
        # A fixed bonus draws fire around any wreck that it cannot read.
        if rules.sinks == "silent" or has_many_touching_ships(rules):
            return cell_chances(table, position, balanced_chances(rules, table, position))
        return _count(table, position, possible(rules, table, position))
