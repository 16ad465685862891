"""The scores that POPGym and pobax give a game, for comparing with published work."""

from collections.abc import Sequence

from battleship.game.board import Board
from battleship.game.rules import PRESETS, Rules

BENCHMARKS = {
    PRESETS[name]: name for name in ("popgym-easy", "popgym-medium", "popgym-hard", "pobax")
}


def allows_a_mask(rules: Rules) -> bool:
    """False under POPGym's rules, where not repeating a shot is the task."""
    return not BENCHMARKS.get(rules, "").startswith("popgym")


def benchmark_return(board: Board, cells: Sequence[int]) -> float | None:
    """The benchmark's own return for a game on this map, or None if its rules are no benchmark's.

    `cells` are the game's shots in order, repeats included, each as `x + width * y`.

    POPGym stops a game after a turn for each cell. A first hit pays 1 / the ships' cells, and any
    other shot costs 1 / the water's cells. pobax charges 1 for each shot but the winning one, which
    pays 100. A game that was given up is charged for every turn up to the cap.
    """
    rules = board.rules
    if rules not in BENCHMARKS:
        return None
    pobax = BENCHMARKS[rules] == "pobax"
    cap = rules.turn_cap if pobax else rules.cells
    ships = {rules.cell(x, y) for ship in board.ships for x, y in ship.cells}
    hits = len(ships.intersection(cells[:cap]))
    won = hits == len(ships)
    turns = min(len(cells), cap) if won else cap
    if pobax:
        return float((rules.cells + 1) * won - turns)
    return hits / len(ships) - (turns - hits) / (rules.cells - len(ships))
