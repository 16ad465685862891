"""The table's renderers and the CSV writer keep users' text as text."""

import csv
import io
from xml.etree import ElementTree

import numpy as np

from battleship.support.tables import Printed, Table, csv_bytes

NAME = "<b>[red]a|b\x1b[2J"
TABLE = Table.of([{"player": NAME, "mean": "1.50"}, {"player": "b", "SD": "2"}])


class Result(Printed):
    def blocks(self):
        return ["x < y", "", TABLE]


def test_a_result_prints_what_its_repr_holds(capsys):
    Result().show()
    printed = capsys.readouterr().out
    assert printed.rstrip() == repr(Result())
    assert printed.startswith("x < y\n\nplayer")
    rows = [line.split() for line in printed.splitlines()[-2:]]
    assert rows == [["<b>[red]a|b\\x1b[2J", "1.50", "-"], ["b", "-", "2"]]


def test_html_parses_back_to_the_cells():
    page = ElementTree.fromstring(f"<div>{Result()._repr_html_()}</div>".replace("\x1b", ""))
    assert page.find("p").text == "x < y"
    assert [cell.text for cell in page.iter("td")][:3] == ["<b>[red]a|b[2J", "1.50", "-"]


def test_markdown_keeps_a_name_in_its_cell():
    lines = Table(["a|b", "n"], [["x|`y`\nz", "1"]]).markdown().splitlines()
    assert lines == [r"| a\|b | n |", "| --- | --: |", r"| `x\|'y' z` | 1 |"]


def test_csv_reads_back_with_formulas_as_text_and_numbers_whole():
    row = ["=1+1", "-x", 'a,"b"\nc', "d\re", "地图", -1, np.float64(-1 / 3), None]
    text = csv_bytes([row]).decode()
    wanted = ["'=1+1", "'-x", 'a,"b"\nc', "d\re", "地图", "-1", repr(-1 / 3), ""]
    assert list(csv.reader(io.StringIO(text, newline=""))) == [wanted]
