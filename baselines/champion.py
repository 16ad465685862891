"""The strongest player: lattice hunting, a learned correction, and a search of the endgame."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from battleship.belief.balance import balanced_chances
from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Placements, Position, position_of
from battleship.game.histories import Histories
from battleship.game.placers import PlacerLike
from battleship.game.rules import CONTEST, PRESETS, Rules, RulesLike, is_whole
from battleship.luck import network
from battleship.search.candidates import candidates
from battleship.search.endgame import best_shot
from battleship.search.hunting import careful_scores, cover_of, lattice_memo, lattice_scores
from battleship.search.player import ScoringPlayer, has_many_touching_ships
from battleship.support.errors import BattleshipError

EFFORT, MAX_EFFORT = 48_000, 10_000_000
LEAD = 1.02  # how far the heatmap lifts the searched shot above the rest
CROWDED, CROWDED_BLEND = 0.22, 0.25  # above this share of the board, a lattice counts this much
CORRECTED = {PRESETS[name] for name in ("contest", "named", "hasbro")}
WEIGHTS = Path(__file__).with_name("correction.safetensors")  # from benchmarks/learn_correction.py
STRENGTH = 0.4  # a cell's score is multiplied by exp(STRENGTH * the network's output)
TIE_BREAK = 1.001  # so that the first choice is in no tie


@cache
def _weights() -> network.Weights:
    return load_file(WEIGHTS)


def corrected_scores(
    table: Placements, position: Position, chances: Floats, layouts: float, width: int
) -> Floats:
    """`lattice_scores`, with the best cells' scores handed out again in the network's order.

    `chances` and `layouts` are the position's `estimate`.
    """
    cover, memo = cover_of(table, position, chances), lattice_memo(table)
    scores, cells, inputs = candidates(table, position, chances, layouts, cover, memo, width)
    corrected = scores[cells] * np.exp(STRENGTH * network.forward(_weights(), inputs))
    order = cells[np.argsort(-corrected, kind="stable")]
    scores[order] = scores[cells]
    scores[order[:1]] *= TIE_BREAK
    return scores


def _is_tuned_for(rules: Rules) -> bool:
    """Whether the lattice's weights hold as they are: the contest's fleet, with as much room."""
    return sorted(rules.fleet) == sorted(CONTEST.fleet) and rules.cells >= CONTEST.cells


def _blend(rules: Rules) -> float:
    """How much a lattice counts. Among crowded ships, hits and wrecks soon break it up."""
    if has_many_touching_ships(rules):
        return 0.0
    gap = 0 if rules.touching else 1
    taken = sum((length + gap) * (1 + gap) for length in rules.fleet)
    crowded = taken > CROWDED * (rules.width + gap) * (rules.height + gap)
    return CROWDED_BLEND if crowded and not _is_tuned_for(rules) else 1.0


class Champion(ScoringPlayer):
    """Hunts on a lattice for the shortest hidden ship, and searches the endgame.

    Args:
        rules: Under `contest`, `named` and `hasbro`, a small network corrects the hunt.
        seed: It only breaks ties.
        search: False gives `champion-fast`, which has neither the search nor the network.
        effort: The most games that it plays out for one move; 0 is as `search=False`. It counts
            work and not seconds, so a seed gives the same game on a busy machine.
        placer: Its prior. The network knows only random fleets, so a placer turns it off.

    ```python
    x, y = Champion("contest", effort=100_000).next_move(Result.NONE)
    ```
    """

    def __init__(
        self,
        rules: RulesLike = CONTEST,
        seed: int = 0,
        search: bool = True,
        effort: int = EFFORT,
        placer: PlacerLike = None,
    ) -> None:
        if not is_whole(effort) or not 0 <= effort <= MAX_EFFORT:
            raise BattleshipError(f"effort must be from 0 to {MAX_EFFORT}, not {effort!r}.")
        super().__init__(rules, seed)
        self._assume(placer)
        self.effort = int(effort) if search else 0
        self._tuned, self._blend = _is_tuned_for(self.rules), _blend(self.rules)
        self._corrected = self.effort > 0 and placer is None and self.rules in CORRECTED

    def _scores(self, game: Histories) -> Floats:
        table, position = self._table, position_of(game)
        if has_many_touching_ships(self.rules):
            chances, total = balanced_chances(self.rules, table, position, self._weights), 0.0
        else:
            chances, total = self._chances(position)
        if self._corrected:
            scores = corrected_scores(table, position, chances, total, self.rules.width)
        elif self._tuned:
            scores = lattice_scores(table, position, chances)
        else:
            scores = careful_scores(table, position, chances, self._blend)
        # The search weighs placements alone, so it would undo a belief that ships keep apart.
        if self.effort and (not self._prior or self._prior.contact > 0.5):
            if self._prior and total:
                total = estimate(table, position, None)[1]
            how = self.effort, self._blend, self._weights
            cell = best_shot(table, position, chances, total, scores, *how)
            if cell is not None:
                scores[cell] = LEAD * scores.max()
        return scores
