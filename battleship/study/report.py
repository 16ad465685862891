"""A sweep's figures, as a table, as Markdown, as LaTeX and as CSV."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from itertools import zip_longest
from pathlib import Path

import numpy as np

from battleship.arena.stats import Estimate
from battleship.game.rules import Rules
from battleship.study import stats
from battleship.study.curves import draw_curves
from battleship.study.latex import tabular
from battleship.study.runs import Group
from battleship.study.scores import GameRows
from battleship.support.sheets import csv_bytes

HEADERS = (
    *("group", "runs", "mean", "worst", "IQM", "95% over seeds", "seed SD", "± over maps"),
    *("vs reference", "P(better)", "unfinished"),
)
LEGEND = """\
- **worst** is the highest mean of a single run.
- **IQM** is the mean without the best and the worst quarter of the runs, as in rliable.
- **95% over seeds** is a bootstrap interval of the mean, on these maps. With fewer than about ten
  runs it is too narrow, and with fewer than three there is none.
- **seed SD** is the spread of the runs, less the luck of single games.
- **± over maps** is the 95% margin of the mean from the choice of maps, for these runs.
- **vs reference** has a 95% margin that covers both seeds and maps. Judge differences by it.
- **P(better)** is the chance that a run of the group beats a run of the reference.
- **unfinished** games count at the turn cap.
"""


@dataclass(frozen=True)
class Row:
    """A group's figures. The fields are the columns of groups.csv."""

    group: str
    runs: int
    games: int  # for each run
    mean: float
    iqm: float
    seeds_low: float | None
    seeds_high: float | None
    seed_sd: float | None
    maps_margin: float | None
    difference: float | None
    difference_margin: float | None
    probability_of_improvement: float | None
    unfinished: int
    worst: float
    adjusted: bool  # whether the luck is out of the figures above
    plain_mean: float

    def cells(self) -> list[str]:
        """The figures under `HEADERS`."""
        gap = None if self.difference is None else Estimate(self.difference, self.difference_margin)
        return [
            self.group,
            str(self.runs),
            _shown(self.mean),
            _shown(self.worst),
            _shown(self.iqm),
            "-" if self.seeds_low is None else f"{self.seeds_low:.2f} to {self.seeds_high:.2f}",
            _shown(self.seed_sd),
            _shown(self.maps_margin),
            _shown(gap, "+.2f"),
            _shown(self.probability_of_improvement),
            str(self.unfinished),
        ]


@dataclass(frozen=True)
class Report:
    """Groups, the games of each run by its folder, and the runs that could not be used."""

    groups: Sequence[Group]
    reference: Group
    games: Mapping[Path, GameRows]
    left_out: Mapping[str, str]
    checkpoint: str = "best"
    adjusted: Collection[Rules] = ()
    baselines: Mapping[str, GameRows] = field(default_factory=dict)  # under the reference's rules

    @property
    def measure(self) -> str:
        """What the figures are, in words."""
        kinds = {group.runs[0].rules in self.adjusted for group in self.groups}
        if len(kinds) > 1:
            return "Turns to win (luck-adjusted where groups.csv says so)"
        return "Luck-adjusted turns to win" if kinds.pop() else "Plain turns to win"

    def table(self) -> list[list[str]]:
        """The cells under `HEADERS`: a row for each group, and then for each baseline."""
        lines = []
        for name, games in self.baselines.items():
            score, cells = Estimate.of(games["score"]), dict.fromkeys(HEADERS, "-")
            cells |= {
                "group": name,
                "mean": _shown(score.mean),
                "± over maps": _shown(score.margin),
            }
            lines.append([*(cells | {"unfinished": str((~games["finished"]).sum())}).values()])
        return [*(row.cells() for row in self.rows()), *lines]

    def rows(self) -> list[Row]:
        """One for each group, the best first."""
        return sorted(map(self._row, self.groups), key=lambda row: row.mean)

    def _played(self, group: Group) -> GameRows:
        return np.stack([self.games[run.folder] for run in group.runs])

    def _row(self, group: Group) -> Row:
        played = self._played(group)
        turns, base = played["score"], self._played(self.reference)["score"]
        scores = turns.mean(axis=1)
        low, high = stats.bootstrap_interval(scores) or (None, None)
        gap = chance = None
        if group is not self.reference and group.runs[0].rules == self.reference.runs[0].rules:
            gap = stats.difference(turns, base)
            chance = stats.probability_of_improvement(scores, base.mean(axis=1))
        return Row(
            group=group.label,
            runs=len(scores),
            games=turns.shape[1],
            mean=float(scores.mean()),
            iqm=stats.interquartile_mean(scores),
            seeds_low=low,
            seeds_high=high,
            seed_sd=stats.seed_deviation(turns),
            maps_margin=Estimate.of(turns.mean(axis=0)).margin,
            difference=gap.mean if gap else None,
            difference_margin=gap.margin if gap else None,
            probability_of_improvement=chance,
            unfinished=int((~played["finished"]).sum()),
            worst=float(scores.max()),
            adjusted=group.runs[0].rules in self.adjusted,
            plain_mean=float(played["turns"].mean()),
        )

    def _run_rows(self) -> Iterator[Sequence[object]]:
        yield "group", "run", "seed", "steps", "seconds", "games", "mean", "margin", "unfinished"
        for group in self.groups:
            for run in group.runs:
                games = self.games[run.folder]
                score, lost = Estimate.of(games["score"]), int((~games["finished"]).sum())
                which = group.label, run.folder.name, run.seed
                yield *which, *run.curve[-1][:2], len(games), score.mean, score.margin, lost

    def _curve_rows(self) -> Iterator[Sequence[object]]:
        yield "group", "run", "seed", "steps", "seconds", "validation_turns", "validation_adjusted"
        for group in self.groups:
            for run in group.runs:
                for at, adjusted in zip_longest(
                    run.curve, run.adjusted if run.turns is run.adjusted else ()
                ):
                    yield group.label, run.folder.name, run.seed, *at, adjusted

    def _markdown(self, rows: Sequence[Row]) -> str:
        table = [HEADERS, ["---", *["--:"] * (len(HEADERS) - 1)]]
        table += [[_code(name).replace("|", "\\|"), *cells] for name, *cells in self.table()]
        parts = [
            "# Sweep report\n",
            f"{self.measure}, for each run's {self.checkpoint} checkpoint on the same "
            f"{rows[0].games:,} fresh maps. Lower is better. The reference is "
            f"{_code(self.reference.label)}; a group under other rules is not compared with it.\n",
            "".join(f"| {' | '.join(cells)} |\n" for cells in table),
            LEGEND,
            "![Learning curves](curves.png)\n",
        ]
        if self.left_out:
            notes = (f"- {_code(name)}: {_code(why)}\n" for name, why in self.left_out.items())
            parts += ["## Left out\n", "".join(notes)]
        return "\n".join(parts)

    def files(self) -> dict[str, bytes]:
        """The content of each of the report's files."""
        rows, table = self.rows(), self.table()
        lines = {name: float(games["score"].mean()) for name, games in self.baselines.items()}
        curves = draw_curves(self.groups, self.reference, lines)
        note = f"% {self.measure} on {rows[0].games:,} maps. It needs \\usepackage{{booktabs}}.\n"
        latex = note + tabular(HEADERS, table[: len(rows)], table[len(rows) :])
        return {
            "report.md": self._markdown(rows).encode(errors="replace"),
            "groups.csv": csv_bytes([[column.name for column in fields(Row)], *map(astuple, rows)]),
            "runs.csv": csv_bytes(self._run_rows()),
            "curves.csv": csv_bytes(self._curve_rows()),
            "table.tex": latex.encode(errors="replace"),
            **{f"curves.{form}": picture for form, picture in curves.items()},
        }


def _shown(value: float | Estimate | None, spec: str = ".2f") -> str:
    return "-" if value is None else format(value, spec)


def _code(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"
