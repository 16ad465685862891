"""A sweep's tables and curves as files: Markdown, LaTeX, CSV and pictures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, zip_longest

from battleship.arena.stats import Estimate
from battleship.experiments.curves import draw_curves
from battleship.experiments.latex import as_latex
from battleship.experiments.runs import Group
from battleship.experiments.table import COLUMNS, Table
from battleship.support.sheets import csv_bytes


def _code(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _as_markdown(table: Table) -> str:
    headers, *lines = table.cells()
    lines = [[_code(name).replace("|", "\\|"), *cells] for name, *cells in lines]
    lines = [headers, ["---", *["--:"] * len(table.columns)], *lines]
    return f"## {table.title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


@dataclass(frozen=True)
class Report:
    """Groups, a table for each set of rules, and why any run could not be used."""

    groups: Sequence[Group]
    reference: Group
    tables: Sequence[Table]
    left_out: Mapping[str, str]
    checkpoint: str = "best"

    def _run_rows(self) -> Iterator[Sequence[object]]:
        which = "group", "run", "seed", "steps", "seconds"
        yield *which, "games", "mean", "margin", "unfinished", "env"
        for table, group in product(self.tables, self.groups):
            for run in group.runs:
                if (games := table.games.get(run.folder)) is not None:
                    score, lost = Estimate.of(games["score"]), int((~games["finished"]).sum())
                    about = group.label, run.folder.name, run.seed, *run.curve[-1][:2]
                    yield *about, len(games), score.mean, score.margin, lost, table.env

    def _curve_rows(self) -> Iterator[Sequence[object]]:
        yield "group", "run", "seed", "steps", "seconds", "validation_turns", "validation_adjusted"
        for group in self.groups:
            for run in group.runs:
                whole = run.adjusted if run.turns is run.adjusted else ()
                for at, adjusted in zip_longest(run.curve, whole):
                    yield group.label, run.folder.name, run.seed, *at, adjusted

    def _markdown(self) -> str:
        shown = dict.fromkeys(name for table in self.tables for name in table.columns)
        parts = [
            "# Sweep report\n",
            f"Each run's {self.checkpoint} checkpoint plays the same fresh maps. Fewer turns are "
            f"better. The reference is {_code(self.reference.label)}.\n",
            *map(_as_markdown, self.tables),
            "".join("- **{}** {}\n".format(*COLUMNS[name]) for name in shown),
            "![Learning curves](curves.png)\n",
        ]
        if self.left_out:
            notes = (f"- {_code(name)}: {_code(why)}\n" for name, why in self.left_out.items())
            parts += ["## Left out\n", "".join(notes)]
        return "\n".join(parts)

    def files(self) -> dict[str, bytes]:
        """The content of each of the report's files."""
        lines = {  # only under the rules of the reference's own validations
            name: float(games["score"].mean())
            for table in self.tables
            if (table.eval_set.rules,) == self.reference.runs[0].rules
            for name, games in table.baselines.items()
        }
        curves = draw_curves(self.groups, self.reference, lines)
        latex = "\n".join(["% It needs \\usepackage{booktabs}.", *map(as_latex, self.tables)])
        rows = [row for table in self.tables for row in table.rows]
        return {
            "report.md": self._markdown().encode(errors="replace"),
            "groups.csv": csv_bytes([rows[0].keys(), *(row.values() for row in rows)]),
            "runs.csv": csv_bytes(self._run_rows()),
            "curves.csv": csv_bytes(self._curve_rows()),
            "table.tex": latex.encode(errors="replace"),
            **{f"curves.{form}": picture for form, picture in curves.items()},
        }
