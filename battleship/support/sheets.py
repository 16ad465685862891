"""CSV files in which users' text stays text."""

import csv
import io
from collections.abc import Iterable


def as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return float(f"{value:.6g}") if isinstance(value, float) else value


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """A file of these rows, with real numbers to six digits."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")
