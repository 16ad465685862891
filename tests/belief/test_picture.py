"""The posterior of a picture, against every map of a small board."""

from collections import Counter

import numpy as np
import pytest

from battleship import BattleshipError, Result, Rules
from battleship.belief import ImpossibleHistory, posterior_of_picture


def picture(board, fired, sinks, wrecks):
    """What a map shows once `fired` are shot; None if `sinks` are not one on each sunk ship."""
    sunk = [set(ship.cells) for ship in board.ships if fired.issuperset(ship.cells)]
    sunk *= board.rules.sinks != "silent"
    marks = {cell: "o" if board.ship_at(*cell) is None else "x" for cell in fired}
    if wrecks:
        marks |= {cell: "*" for ship in sunk for cell in ship}
    elif len(sinks) == len(sunk) and all(len(ship & sinks) == 1 for ship in sunk):
        marks |= dict.fromkeys(sinks, "#")
    else:
        return None
    xs, ys = range(board.rules.width), range(board.rules.height)
    return "\n".join("".join(marks.get((x, y), ".") for x in xs) for y in reversed(ys))


@pytest.mark.parametrize("wrecks", [False, True])
def test_a_picture_allows_the_maps_that_could_show_it(brute, small, wrecks):
    for seed in range(4):
        history = brute.history(small, seed)
        fired = {shot[:2] for shot in history}
        sinks = {shot[:2] for shot in history if shot.result == Result.SINK}
        played = brute.fitting(small, history)[0]
        text = picture(played, fired, sinks, wrecks)
        boards = [b for b in brute.maps(small) if picture(b, fired, sinks, wrecks) == text]
        belief = posterior_of_picture(text if wrecks else played.text(), small)
        covers = Counter(cell for board in boards for ship in board.ships for cell in ship.cells)
        expected = [covers[cell] / len(boards) for cell in np.ndindex(small.width, small.height)]
        assert belief.count == len(boards)
        np.testing.assert_allclose(belief.probability.ravel(), expected, atol=1e-9)
        assert {board.ships for board in belief.sample(20)} <= {board.ships for board in boards}


@pytest.mark.parametrize(
    ("text", "sinks", "error", "cause"),
    [
        ("x x\no o", "anonymous", ImpossibleHistory, "No layout of"),
        ("* .\n. .", "anonymous", ImpossibleHistory, "No layout of"),
        ("* #\n. .", "anonymous", BattleshipError, "mixes"),
        ("x #\n. .", "silent", BattleshipError, "sinks=silent"),
        ("? .\n. .", "anonymous", BattleshipError, r"unknown mark '\?'"),
        (". . .\n. . .", "anonymous", BattleshipError, "3 wide"),
    ],
)
def test_a_bad_picture_is_told_why(text, sinks, error, cause):
    with pytest.raises(error, match=cause):
        posterior_of_picture(text, Rules(2, 2, (2,), sinks=sinks))
