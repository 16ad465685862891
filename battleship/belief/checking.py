"""Whether a history is possible, without paying for its posterior."""

from collections.abc import Sequence

from battleship.belief import inference
from battleship.game.rules import Rules, Shot


def require_possible(history: Sequence[Shot], rules: Rules) -> None:
    """Raise `ImpossibleHistory` where `posterior` with no budget would."""
    shots = [inference._read(shot, turn, rules) for turn, shot in enumerate(history, start=1)]
    inference._refuse_contradictions(shots, rules)
    if inference._ruled_out(shots, rules, inference.CHECK_BUDGET):
        raise inference._first_impossible(shots, rules, inference.CHECK_BUDGET)
