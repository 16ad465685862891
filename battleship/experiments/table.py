"""The figures of some groups and baselines under one set of rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from battleship.arena.stats import Estimate
from battleship.arena.tables import rules_name
from battleship.experiments import stats
from battleship.experiments.runs import Group
from battleship.experiments.scores import EvalSet, GameRows
from battleship.game.benchmark_returns import BENCHMARKS

Row = dict[str, Any]  # a group's figures, by the columns of groups.csv; a baseline has only some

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


def _cells(row: Row) -> dict[str, str]:
    """A row's text in each of `COLUMNS`."""

    def shown(key: str, spec: str = ".2f") -> str:
        value, margin = row.get(key), row.get(f"{key}_margin")
        return "-" if value is None else format(Estimate(value, margin), spec)

    interval = f"{shown('seeds_low')} to {shown('seeds_high')}"
    return {
        **{name: shown(name, "d") for name in ("runs", "unfinished")},
        **{name: shown(name) for name in ("mean", "worst", "iqm", "seed_sd")},
        "seeds": "-" if row.get("seeds_low") is None else interval,
        "maps": shown("maps_margin"),
        "difference": shown("difference", "+.2f"),
        "better": shown("probability_of_improvement"),
        "return": shown("benchmark_return", ".3f"),
    }


@dataclass(frozen=True)
class Table:
    """The groups and baselines that played one set of games, and how they did."""

    eval_set: EvalSet
    groups: Sequence[Group]
    games: Mapping[Path | str, GameRows]  # by a run's folder or a baseline's name
    reference: str  # a label, which may be of a group that didn't play under these rules
    chosen: Sequence[str] = ()  # the columns to show; by default all

    @property
    def env(self) -> str:
        return rules_name(self.eval_set.rules)

    @property
    def title(self) -> str:
        """What the figures are, in words."""
        measure = "Luck-adjusted" if self.eval_set.adjusted else "Plain"
        cap = f", up to {self.eval_set.max_turns} turns" if self.eval_set.max_turns else ""
        return f"{measure} turns to win on {self.eval_set.games:,} maps, env={self.env}{cap}"

    @property
    def columns(self) -> Sequence[str]:
        benchmark = self.eval_set.rules in BENCHMARKS
        return self.chosen or [name for name in COLUMNS if benchmark or name != "return"]

    @property
    def baselines(self) -> dict[str, GameRows]:
        return {name: games for name, games in self.games.items() if isinstance(name, str)}

    @cached_property
    def played(self) -> dict[str, GameRows]:
        """The games of each group that has any, by its label and indexed [run, map]."""
        return {
            group.label: np.stack(games)
            for group in self.groups
            if (games := [self.games[run.folder] for run in group.runs if run.folder in self.games])
        }

    @cached_property
    def rows(self) -> list[Row]:
        """One for each group, the best first."""
        return sorted(map(self._row, self.played), key=lambda row: row["mean"])

    def cells(self) -> list[list[str]]:
        """The headers, a line for each of `rows`, and a line for each baseline."""
        rows = [*self.rows, *map(self._baseline_row, self.baselines)]
        lines = [[row["group"], *(_cells(row)[name] for name in self.columns)] for row in rows]
        return [["group", *(COLUMNS[name][0] for name in self.columns)], *lines]

    def _baseline_row(self, name: str) -> Row:
        games = self.games[name]
        score, lost = Estimate.of(games["score"]), (~games["finished"]).sum()
        row = {"group": name, "mean": score.mean, "maps_margin": score.margin, "unfinished": lost}
        if self.eval_set.rules in BENCHMARKS:
            paid = Estimate.of(games["return"])
            row |= {"benchmark_return": paid.mean, "benchmark_return_margin": paid.margin}
        return row

    def _row(self, label: str) -> Row:
        played = self.played[label]
        turns, returns = played["score"], played["return"]
        scores = turns.mean(axis=1)
        low, high = stats.bootstrap_interval(scores) or (None, None)
        gap = chance = paid = None
        if label != self.reference and self.reference in self.played:
            base = self.played[self.reference]["score"]
            gap = stats.difference(turns, base)
            chance = stats.probability_of_improvement(scores, base.mean(axis=1))
        if self.eval_set.rules in BENCHMARKS:
            paid = stats.difference(returns, np.zeros_like(returns))
        return {
            "group": label,
            "runs": len(scores),
            "games": turns.shape[1],  # for each run
            "mean": scores.mean(),
            "iqm": stats.interquartile_mean(scores),
            "seeds_low": low,
            "seeds_high": high,
            "seed_sd": stats.seed_deviation(turns),
            "maps_margin": Estimate.of(turns.mean(axis=0)).margin,
            "difference": gap and gap.mean,
            "difference_margin": gap and gap.margin,
            "probability_of_improvement": chance,
            "unfinished": (~played["finished"]).sum(),
            "worst": scores.max(),
            "adjusted": self.eval_set.adjusted,  # whether the luck is out of the figures above
            "plain_mean": played["turns"].mean(),
            "env": self.env,
            "benchmark_return": paid and paid.mean,
            "benchmark_return_margin": paid and paid.margin,
        }
