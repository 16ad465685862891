import io
import pickle

import numpy as np
import pytest
from PIL import Image, ImageColor

from battleship import BattleshipError, Board, Result, Rules, Ship, Shot
from battleship.game import drawing
from battleship.game.histories import Histories

DRAWING = """
    . . . B
    . . . B
    A A A .
"""


def small(**options):
    return Board.from_text(DRAWING, Rules(4, 3, (3, 2), **options))


def test_a_drawing_has_its_origin_at_the_bottom_left():
    board = Board.from_text(DRAWING)
    assert board.rules == Rules(4, 3, (3, 2))
    assert board.ships == (Ship(0, 0, 3), Ship(3, 1, 2, horizontal=False))
    assert [board.ship_at(0, 0), board.ship_at(3, 2), board.ship_at(0, 2)] == [0, 1, None]


def test_a_repeat_costs_a_turn_and_never_sinks():
    board = small()
    shots = [(0, 2), (0, 2), (3, 1), (3, 1), (3, 2), (3, 2), (0, 0), (2, 0)]
    results = [board.fire(*shot).name for shot in shots]
    assert results == ["MISS", "MISS", "HIT", "HIT", "SINK", "HIT", "HIT", "HIT"]
    assert not board.won
    assert board.fire(np.int64(1), np.int8(0)) is Result.SINK
    assert (board.won, board.turns) == (True, 9)


@pytest.mark.parametrize(
    ("sinks", "result", "sunk"),
    [("anonymous", Result.SINK, None), ("named", Result.SINK, 1), ("silent", Result.HIT, None)],
)
def test_what_a_sink_reveals(sinks, result, sunk):
    board = small(sinks=sinks)
    board.fire(3, 1)
    board.fire(3, 2)
    assert board.history == [Shot(3, 1, Result.HIT), Shot(3, 2, result, sunk)]


@pytest.mark.parametrize("shot", [(-1, 0), (4, 0), (0, 3), (1.0, 1), ("1", 1), (True, 0)])
def test_a_bad_shot_raises_and_takes_no_turn(shot):
    board = small()
    with pytest.raises(BattleshipError, match=r"off the 4x3 board|two whole numbers"):
        board.fire(*shot)
    assert board.turns == 0


def test_a_fresh_copy_shares_no_shots():
    board = small()
    board.fire(3, 1)
    assert board.fresh() == small() != board
    assert board.fresh().fire(3, 2) is Result.HIT
    assert pickle.loads(pickle.dumps(board)).fire(3, 2) is Result.SINK
    assert board.turns == 1


@pytest.mark.parametrize(
    ("ships", "rules", "cause"),
    [
        ([Ship(0, 1, 3), Ship(1, 0, 2, False)], None, r"overlap at \(1, 1\)"),
        ([Ship(8, 0, 3)], None, r"\(10, 0\) is off"),
        ([Ship(0, 0, 3)], Rules(), "but the fleet is"),
        ([Ship(0, 0, 2), Ship(2, 1, 2)], Rules(fleet=(2, 2), touching=False), "touch"),
        ([], None, "fleet must list"),
    ],
)
def test_illegal_maps_are_refused(ships, rules, cause):
    with pytest.raises(BattleshipError, match=cause):
        Board(ships, rules)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("AA\nA.", "bent"), ("A.A", "broken"), ("AA.\n..", "equal length"), ("..", "fleet")],
)
def test_bad_drawings_are_refused(text, cause):
    with pytest.raises(BattleshipError, match=cause):
        Board.from_text(text)


@pytest.mark.parametrize(
    ("text", "water"),
    [
        ("~~~B\n~~~B\nAAA~", ""),
        ("0, 0, 0, 2,\n0, 0, 0, 2,\n1, 1, 1, 0", ""),
        (",,,12\r\n,,,12\r\n10,10,10,\r\n", ""),
        ("\ufeffW,W,W,K\nW,W,W,K\n\nM,M,M,W", "W"),
        (",,,B\n,,,B\nAAA,", ","),
        (repr(small()), ""),
    ],
)
def test_drawings_as_people_make_them(text, water):
    assert Board.from_text(text, water=water) == small()


@pytest.mark.parametrize(
    ("text", "rules", "cause"),
    [
        ("###\n#..\n#..", Rules(3, 3, (3, 2)), "not one straight ship. Where ships touch"),
        ("#####", Rules(5, 1, (3, 2)), r"\[5\], not \[3, 2\]. Where ships touch"),
        ("11.\n..1", Rules(3, 2, (2, 1), touching=False), "Two ships touch"),
        ("22\n22", Rules(2, 2, (2, 2)), "marked 2 are ambiguous"),
        ("222.2", Rules(5, 1, (2, 2)), "make no straight ships"),
        ("##.#", None, "If ships share it, pass rules="),
        ("WWA\nW.A", None, "pass it as water="),
        ("AA,\n,BB", None, "'AA' is not one mark"),
        (None, None, "A drawing is text"),
    ],
)
def test_an_ambiguous_drawing_is_told_why(text, rules, cause):
    with pytest.raises(BattleshipError, match=cause):
        Board.from_text(text, rules)


@pytest.mark.parametrize("between", ["", " ", ","])
@pytest.mark.parametrize("rows", ["ABC", "abc", "123", "321", "012", "CBA"])
@pytest.mark.parametrize("columns", ["1234", "0123", "ABCD"])
def test_labels_are_never_read_as_ships(between, rows, columns):
    cells = ["...B", "...B", "AAA."]
    heading = between.join([" ", *columns])
    margin = [between.join([label, *row]) for label, row in zip(rows, cells, strict=True)]
    framed = [f"{line}{between}{label}" for label, line in zip(rows, margin, strict=True)]
    for lines in ([heading, *margin], [*margin, heading], [heading, *framed, heading]):
        assert Board.from_text("\n".join(lines)) == small()
    for lines in (margin, [between.join(row) for row in (columns, *cells)]):
        assert Board.from_text("\n".join(lines), small().rules) == small()
        with pytest.raises(BattleshipError, match="labels or ships"):
            Board.from_text("\n".join(lines))


def test_two_digit_labels_and_ships_that_look_like_labels():
    lines = [" ".join("ABCDEFGHIJK"), *(f"{y}|{'1' * 2 * (y == 10):0<11}" for y in range(1, 13))]
    board = Board.from_text("\n".join(lines))
    assert (board.rules, board.ships) == (Rules(11, 12, (2,)), (Ship(0, 2, 2),))
    for text in ("AAA\nBB.\nC..", "ABC\nAB.\nA..", "111\n220\n300"):
        assert Board.from_text(text).rules == Rules(3, 3, (3, 2, 1))


def test_text_hides_the_ships_unless_asked():
    board = small()
    for shot in [(0, 2), (3, 1), (3, 2), (3, 2)]:
        board.fire(*shot)
    assert board.text().splitlines() == [" 2 o . . #", " 1 . . . x", " 0 . . . .", "   0 1 2 3"]
    assert board.text(reveal=True).splitlines()[2] == " 0 A A A ."


def test_the_picture_has_its_origin_at_the_bottom_left():
    picture = Image.open(io.BytesIO(small()._repr_png_()))
    left = drawing.MARGIN + 4
    assert picture.getpixel((left, 4)) == ImageColor.getrgb(drawing.WATER)
    assert picture.getpixel((left, 2 * drawing.CELL + 4)) == ImageColor.getrgb(drawing.HULL)


def test_a_replay_starts_afresh_and_every_turn_of_it_is_a_history():
    board = Board.from_text("A A .\n. . B", Rules(3, 2, (2, 1), sinks="hits"))
    board.fire(0, 0)
    played = board.replay([3, 1, 3, 2])
    assert played.history == [(0, 1, 2, 0), (1, 0, 1, None), (0, 1, 2, 0), (2, 0, 3, 1)]
    assert board.turns == 1
    rows = Histories.by_turn(played.history, board.rules)
    for turn in range(5):
        one = Histories.of(played.history[:turn], board.rules)
        for name in ("results", "times", "names", "turns", "last_cell", "last_result"):
            assert getattr(rows, name)[turn].tolist() == getattr(one, name)[0].tolist()
