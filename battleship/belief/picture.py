"""The posterior of a position that comes as a picture, with no order of shots."""

from string import digits

import numpy as np

from battleship.belief.consistency import NAMING, ImpossibleHistory
from battleship.belief.inference import BUDGET, Belief, belief_at
from battleship.game.drawing import MARKS
from battleship.game.histories import check_name
from battleship.game.marks import check_size, read_drawing
from battleship.game.placers import PlacerLike
from battleship.game.rules import (
    CONTEST,
    HIT,
    MISS,
    SINK,
    UNKNOWN,
    Result,
    Rules,
    RulesLike,
    as_rules,
)
from battleship.support.errors import BattleshipError

LAST_SHOT, WRECK = MARKS[Result.SINK], "*"
# A mark's result and time. Any order with the sinks last allows the same layouts. Time 0 tells
# `admissible` that a wreck is shown whole.
MEANINGS = {
    ".": (UNKNOWN, 0),
    MARKS[Result.MISS]: (MISS, 1),
    MARKS[Result.HIT]: (HIT, 1),
    LAST_SHOT: (SINK, 2),
    WRECK: (SINK, 0),
}
MARK = r"[xX#*][0-9]{1,2}|."  # a result may name a ship
LEGEND = "'.' is unknown, 'o' a miss, 'x' a hit, '#' a shot that sank a ship, and '*' a whole wreck"


def posterior_of_picture(
    text: str, rules: RulesLike = CONTEST, budget: int = BUDGET, placer: PlacerLike = None
) -> Belief:
    """The belief for a position that is drawn as text, so that the order of its shots is unknown.

    Args:
        text: The top row first, as `Board.text()` draws it, with or without labels: `.` is
            unknown, `o` a miss, `x` a hit and `#` a shot that sank a ship. Where whole wrecks are
            shown, `*` marks every cell of the sunk ships, and there is no `#`. Where a result
            named a ship, its index in the fleet follows the mark, as in `x0` or `#2`.
        rules: `Rules`, a preset's name or a dict of options.
        budget: As in `posterior`.
        placer: The prior, as in `posterior`.

    Raises:
        ImpossibleHistory: If it finds that no layout fits.

    Example:
        ```python
        belief = posterior_of_picture("o . .\\n. x .\\n* * o", Rules(3, 3, (2, 2)))
        belief.count  # 6
        ```
    """
    rules = as_rules(rules)
    columns = read_drawing(text, rules, pattern=MARK)
    cells = [cell.lower() for row in zip(*columns, strict=True) for cell in row]
    marks = [cell.rstrip(digits) or cell for cell in cells]
    if strange := [mark for mark in marks if mark not in MEANINGS]:
        raise BattleshipError(f"The picture has the unknown mark {strange[0]!r}: {LEGEND}.")
    check_size(columns, rules)
    sinks = {LAST_SHOT, WRECK}.intersection(marks)
    if len(sinks) > 1:
        raise BattleshipError("The picture mixes '#' and '*'. Mark each cell of every wreck '*'.")
    if sinks and rules.sinks == "silent":
        raise BattleshipError("The picture shows a sink, but sinks=silent tells of none. Use 'x'.")
    results, times = zip(*(MEANINGS[mark] for mark in marks), strict=True)
    names = np.array([_name(cell, rules) for cell in cells], dtype=np.int8)
    if twice := [
        cell for cell in cells if cell[0] == LAST_SHOT and cell[1:] and cells.count(cell) > 1
    ]:
        raise ImpossibleHistory(f"The picture has {twice[0]} twice, but a ship sinks once.")
    position = np.array(results, dtype=np.int8), np.array(times, dtype=np.int16), names
    if belief := belief_at(position, rules, budget, placer):
        return belief
    raise ImpossibleHistory(f"No layout of {list(rules.fleet)} fits the picture, where {LEGEND}.")


def _name(cell: str, rules: Rules) -> int:
    """The ship that follows a cell's mark, or -1."""
    mark, ship = cell[0], cell[1:]
    if not ship:
        return -1
    check_name(rules, int(ship))
    if not rules.names_ship(SINK if mark == LAST_SHOT else HIT):
        raise BattleshipError(f"The picture's {cell!r} names a ship. {NAMING}")
    return int(ship)
