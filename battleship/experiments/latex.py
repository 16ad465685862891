"""A table for a paper. It needs the booktabs package."""

import re

from battleship.arena.stats import Estimate
from battleship.experiments.table import Table

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, they would belong to the \\ before it
)


def _escaped(text: str) -> str:
    """Text as LaTeX that prints it."""
    return re.sub(r"^-(?=\d)", "$-$", " ".join(text.split()).translate(_ESCAPES))


def as_latex(table: Table) -> str:
    """The title, the headers, the groups, the baselines, and notes on what is marked."""
    headers, *lines = [list(map(_escaped, cells)) for cells in table.cells()]
    groups, notes = lines[: len(table.rows)], ["Bold: the group with the lowest mean."]
    marked = 1 + table.columns.index("difference") if "difference" in table.columns else 0
    for row, cells in zip(table.rows, groups, strict=True):
        if Estimate(row["difference"], row["difference_margin"]).excludes_zero:
            cells[marked] += "$^{*}$"
            notes[1:] = [f"$^{{*}}$ Differs from {_escaped(table.reference)} at the 95\\% level."]
        if row["mean"] == table.rows[0]["mean"]:
            cells[:] = [rf"\textbf{{{cell}}}" for cell in cells]
    across = rf"\multicolumn{{{len(headers)}}}{{l}}"
    text = [rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule"]
    text += [rf"{across}{{{_escaped(table.title)}}} \\"]
    for block in filter(None, ([headers], groups, lines[len(groups) :])):
        text += [r"\midrule", *(" & ".join(cells) + r" \\" for cells in block)]
    text += [r"\bottomrule", *(rf"{across}{{\footnotesize {note}}} \\" for note in notes)]
    return "\n".join([*text, r"\end{tabular}", ""])
