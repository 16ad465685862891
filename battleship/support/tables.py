"""One table for the terminal, notebooks, Markdown and LaTeX, and one writer of CSV.

Users' text stays text in all of them: it is never read as markup, a formula or a terminal code.
"""

import csv
import html
import io
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

NARROWEST_NAME = 12  # letters, below which a terminal folds no name
PAGE_EM = 34  # the text width of LaTeX's article class

_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, they would belong to the \\ before it
)


def printable(text: str) -> str:
    """Escape what a terminal would obey, and what its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    if not "±".encode(encoding, "ignore"):
        text = text.replace("±", "+-")
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def code_span(text: str) -> str:
    """Markdown in which nothing is markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _latex(text: str) -> str:
    return re.sub(r"^-(?=\d)", "$-$", " ".join(text.split()).translate(_LATEX))


def _ems(text: str, bold: bool) -> float:
    """About how wide LaTeX sets some text, erring on the wide side."""
    narrow = sum(letter in " .,()" for letter in text)
    middling = sum(letter.isdigit() or letter.islower() for letter in text)
    width = 0.33 * narrow + 0.52 * middling + 0.83 * (len(text) - narrow - middling)
    return 1.15 * width if bold else width


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """These rows as CSV. Give numbers as numbers: text that looks like a formula gets a `'`."""

    def cell(value: object) -> object:
        formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if formula else value

    # Told to end lines with \n, the writer would no longer quote a cell that holds \r.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(cell, row) for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines).encode(errors="replace")


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. The first `names` columns hold names, and the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str]], names: int = 1) -> "Table":
        """From each row's cells by their header. A cell that a row lacks shows a dash."""
        header = list(dict.fromkeys(key for row in rows for key in row))
        return cls(header, [[row.get(key, "-") for key in header] for row in rows], names)

    def show(self, file: io.StringIO | None = None) -> None:
        """Print it. In a narrow terminal only the names are folded."""
        console = Console(file=file, force_jupyter=False, force_terminal=False if file else None)
        lines = [[Text(printable(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
        folded = [min(width, NARROWEST_NAME) for width in widths[: self.names]]
        roomy = sum(widths) + 2 * len(widths)
        tight = sum(folded) + sum(widths[self.names :]) + len(widths)
        # Below `tight` rich would cut figures short, whereas a line that wraps loses nothing.
        console.width = max(console.width, tight) if console.is_terminal else roomy
        padding = (0, 0, 0, 1 if console.width >= roomy else 0)
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
        for title in lines[0][: self.names]:
            table.add_column(title, overflow="fold")
        for title in lines[0][self.names :]:
            table.add_column(title, justify="right", no_wrap=True)
        for line in lines[1:]:
            table.add_row(*line)
        console.print(table)

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        lines = [line(self.header, "th"), *(line(row, "td") for row in self.rows)]
        return "\n".join(["<table>", *lines, "</table>"])

    def markdown(self) -> str:
        """The names are set as code."""
        lines = [self.header, ["---"] * self.names + ["--:"] * (len(self.header) - self.names)]
        lines += [[*map(code_span, row[: self.names]), *row[self.names :]] for row in self.rows]
        escaped = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        return "".join(f"| {' | '.join(cells)} |\n" for cells in escaped)

    def latex(self, title: str, notes: str, bold: Container[int], rule_above: int) -> str:
        """A booktabs table with one column of names, which wrap if the page is too narrow.

        `bold` and `rule_above` count rows from 0.
        """
        columns = zip(self.header, *self.rows, strict=True)
        names, *figures = [
            max(_ems(c, at in bold) for at, c in enumerate(each, -1)) for each in columns
        ]
        rest = sum(figures) + len(figures)  # with the gaps between the columns
        wrap = names + rest > PAGE_EM

        def line(cells: Sequence[str], strong: bool = False) -> str:
            name, *others = map(_latex, cells)
            if wrap:
                name = re.sub(r"(\\_|[=/,:]|\.(?!\d))", r"\1\\allowbreak{}", name)
            text = " & ".join(rf"\textbf{{{c}}}" if strong else c for c in (name, *others))
            return rf"\raggedright\hangindent=1em {text} \\" if wrap else rf"{text} \\"

        def across(text: str) -> str:
            width = r"\linewidth" if wrap else f"{max(0.9 * (names + rest), 18):.1f}em"
            return rf"\multicolumn{{{len(self.header)}}}{{@{{}}p{{{width}}}@{{}}}}{{{text}}} \\"

        first = rf"p{{\dimexpr\linewidth-{min(rest, PAGE_EM - 4):.1f}em}}" if wrap else "l"
        lines = [r"\noindent{\setlength{\tabcolsep}{0.45em}" + (r"\small" if wrap else "") + "%"]
        lines += [rf"\begin{{tabular}}{{@{{}}{first}{'r' * len(figures)}@{{}}}}", r"\toprule"]
        lines += [across(rf"\raggedright {_latex(title)}"), r"\midrule", line(self.header)]
        for number, row in enumerate(self.rows):
            if number in (0, rule_above):
                lines.append(r"\midrule")
            lines.append(line(row, number in bold))
        lines += [r"\bottomrule", across(rf"\raggedright\footnotesize {_latex(notes)}")]
        return "\n".join([*lines, r"\end{tabular}}", ""])


Block = str | Table  # a line of text, which is empty for a gap, or a table


class Printed(ABC):
    """Results that display as the command's lines and tables, at a prompt or in a notebook."""

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """What to display, from top to bottom."""

    def show(self, file: io.StringIO | None = None) -> None:
        """Print the lines and the tables."""
        for block in self.blocks():
            if isinstance(block, Table):
                block.show(file)
            else:
                print(printable(block), file=file, flush=True)

    def __repr__(self) -> str:
        self.show(text := io.StringIO())
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return "\n".join(
            block.html() if isinstance(block, Table) else f"<p>{html.escape(block)}</p>"
            for block in self.blocks()
            if block
        )
