"""The posterior of a picture, against every map of a small board."""

from collections import Counter

import numpy as np
import pytest

from battleship import BattleshipError, Board, Result, Rules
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
    for cell, mark in marks.items():
        if mark != "o" and board.rules.names_ship(Result.SINK if mark == "#" else Result.HIT):
            marks[cell] += str(board.ship_at(*cell))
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
        belief = posterior_of_picture(text if wrecks else played.text(), small, placer="uniform")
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
        ("x0 .\n. .", "named", BattleshipError, "'x0' names a ship"),
        ("x #0\n. .", "anonymous", BattleshipError, "'#0' names a ship"),
        ("x1 .\n. .", "hits", BattleshipError, "numbered 0 to 0"),
        ("#0 x\n#0 x", "named", ImpossibleHistory, "sinks once"),
        ("x #\n. .", "silent", BattleshipError, "sinks=silent"),
        ("? .\n. .", "anonymous", BattleshipError, r"unknown mark '\?'"),
        (". . .\n. . .", "anonymous", BattleshipError, "3 wide"),
    ],
)
def test_a_bad_picture_is_told_why(text, sinks, error, cause):
    with pytest.raises(error, match=cause):
        posterior_of_picture(text, Rules(2, 2, (2,), sinks=sinks))


def test_a_labelled_picture_without_names_allows_every_ship():
    board = Board.from_text("A..\nABB\nA..", Rules(3, 3, (3, 2), sinks="hits")).replay([4])
    assert board.text().splitlines()[1] == " 1  . x1  ."
    bare = "  A B C\n1 . . .\n2 . X .\n3 . . ."
    # The short ship goes out from the middle in 4 ways, and leaves the long one 3 sides. The long
    # one crosses it in 2 ways, and leaves the short one 4 placements.
    assert posterior_of_picture(board.text(), board.rules).count == 4 * 3
    assert posterior_of_picture(bare, board.rules).count == 4 * 3 + 2 * 4
