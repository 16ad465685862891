"""A table for a paper. It needs the booktabs package."""

import re
from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, they would belong to the \\ before it
)


def escaped(text: str) -> str:
    """Text as LaTeX that prints it."""
    return re.sub(r"^-(?=\d)", "$-$", " ".join(text.split()).translate(_ESCAPES))


def tabular(title: str, notes: Sequence[str], *blocks: Sequence[Sequence[str]]) -> str:
    """Blocks of rows between a title and some notes, with a rule above each. All is LaTeX."""
    width = len(blocks[0][0])
    lines = [rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}", r"\toprule"]
    lines += [rf"\multicolumn{{{width}}}{{l}}{{{title}}} \\"]
    for rows in filter(None, blocks):
        lines += [r"\midrule", *(" & ".join(cells) + r" \\" for cells in rows)]
    lines += [r"\bottomrule"]
    lines += [rf"\multicolumn{{{width}}}{{l}}{{\footnotesize {note}}} \\" for note in notes]
    return "\n".join([*lines, r"\end{tabular}", ""])
