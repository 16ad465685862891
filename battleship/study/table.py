"""The figures of some groups and baselines under one set of rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from battleship.arena.stats import Estimate
from battleship.arena.tables import rules_name
from battleship.game.benchmark_returns import BENCHMARKS
from battleship.study import stats
from battleship.study.scores import Exam, GameRows
from battleship.support.errors import unknown

# Each column's name in `columns=`, with its header and its meaning.
COLUMNS = {
    "runs": ("runs", "is the number of seeds."),
    "mean": ("mean", "is that of the runs' means."),
    "worst": ("worst", "is the highest mean of a single run."),
    "iqm": ("IQM", "is the mean without the best and the worst quarter of the runs."),
    "seeds": (
        "95% over seeds",
        "is a bootstrap interval of the mean, on these maps. With fewer than about ten runs it is "
        "too narrow, and with fewer than three there is none.",
    ),
    "seed_sd": ("seed SD", "is the spread of the runs, less the luck of single games."),
    "maps": ("± over maps", "is the 95% margin of the mean from the choice of maps."),
    "difference": (
        "vs reference",
        "has a 95% margin that covers both seeds and maps. Judge differences by it.",
    ),
    "better": ("P(better)", "is the chance that a run of the group beats a run of the reference."),
    "return": ("return", "is the benchmark's own, with a 95% margin over seeds and maps."),
    "unfinished": ("unfinished", "games count at the turn cap."),
}


def find_column(name: str) -> str:
    """A column by its name or its header."""
    for column, (header, _) in COLUMNS.items():
        if name.lower() in (column, header.lower()):
            return column
    raise unknown("column", name, COLUMNS)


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
    env: str
    benchmark_return: float | None
    benchmark_return_margin: float | None

    @property
    def significant(self) -> bool:
        """Whether the 95% interval of its difference from the reference leaves out 0."""
        return Estimate(self.difference or 0, self.difference_margin).excludes_zero

    def cells(self) -> dict[str, str]:
        """Its text in each of `COLUMNS`."""
        seeds = "-" if self.seeds_low is None else f"{self.seeds_low:.2f} to {self.seeds_high:.2f}"
        return {
            "runs": str(self.runs),
            "mean": _shown(self.mean),
            "worst": _shown(self.worst),
            "iqm": _shown(self.iqm),
            "seeds": seeds,
            "seed_sd": _shown(self.seed_sd),
            "maps": _shown(self.maps_margin),
            "difference": _shown(self.difference, self.difference_margin, "+.2f"),
            "better": _shown(self.probability_of_improvement),
            "return": _shown(self.benchmark_return, self.benchmark_return_margin, ".3f"),
            "unfinished": str(self.unfinished),
        }


def _shown(value: float | None, margin: float | None = None, spec: str = ".2f") -> str:
    return "-" if value is None else format(Estimate(value, margin), spec)


@dataclass(frozen=True)
class Table:
    """Who sat one exam, and their games."""

    exam: Exam
    groups: Mapping[str, Mapping[str, GameRows]]  # by label, and then by the run's name
    baselines: Mapping[str, GameRows]
    reference: str  # a label, which may be of a group that didn't play under these rules
    chosen: Sequence[str] = ()  # the columns to show; by default all

    @property
    def env(self) -> str:
        return rules_name(self.exam.rules)

    @property
    def title(self) -> str:
        """What the figures are, in words."""
        measure = "Luck-adjusted" if self.exam.adjusted else "Plain"
        cap = f", up to {self.exam.max_turns} turns" if self.exam.max_turns else ""
        return f"{measure} turns to win on {self.exam.games:,} maps, env={self.env}{cap}"

    @property
    def columns(self) -> Sequence[str]:
        benchmark = self.exam.rules in BENCHMARKS
        return self.chosen or [name for name in COLUMNS if benchmark or name != "return"]

    @cached_property
    def rows(self) -> list[Row]:
        """One for each group, the best first."""
        return sorted(map(self._row, self.groups), key=lambda row: row.mean)

    def cells(self) -> list[list[str]]:
        """The headers, a line for each of `rows`, and a line for each baseline."""
        lines = [("group", {name: header for name, (header, _) in COLUMNS.items()})]
        lines += [(row.group, row.cells()) for row in self.rows]
        for name, games in self.baselines.items():
            score, lost = Estimate.of(games["score"]), str((~games["finished"]).sum())
            cells = {"mean": _shown(score.mean), "maps": _shown(score.margin), "unfinished": lost}
            if self.exam.rules in BENCHMARKS:
                cells["return"] = f"{Estimate.of(games['return']):.3f}"
            lines.append((name, cells))
        return [[name, *(cells.get(key, "-") for key in self.columns)] for name, cells in lines]

    def _row(self, label: str) -> Row:
        played = np.stack(list(self.groups[label].values()))
        turns, returns = played["score"], played["return"]
        scores = turns.mean(axis=1)
        low, high = stats.bootstrap_interval(scores) or (None, None)
        gap = chance = paid = None
        if label != self.reference and self.reference in self.groups:
            base = np.stack(list(self.groups[self.reference].values()))["score"]
            gap = stats.difference(turns, base)
            chance = stats.probability_of_improvement(scores, base.mean(axis=1))
        if self.exam.rules in BENCHMARKS:
            paid = stats.difference(returns, np.zeros_like(returns))
        return Row(
            group=label,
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
            adjusted=self.exam.adjusted,
            plain_mean=float(played["turns"].mean()),
            env=self.env,
            benchmark_return=paid.mean if paid else None,
            benchmark_return_margin=paid.margin if paid else None,
        )
