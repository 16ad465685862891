"""A table for a paper. It needs the booktabs package."""

from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, they would belong to the \\ before it
)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(" ".join(cell.split()).translate(_ESCAPES) for cell in cells) + r" \\"


def tabular(headers: Sequence[str], *blocks: Sequence[Sequence[str]]) -> str:
    """Blocks of rows, with a rule above each. Every cell stays text."""
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}", r"\toprule", _line(headers)]
    for rows in filter(None, blocks):
        lines += [r"\midrule", *map(_line, rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
