"""The figures of some groups and baselines under one set of rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.arena.schedule import Record
from battleship.arena.stats import Estimate
from battleship.arena.tables import rules_name
from battleship.experiments import stats
from battleship.experiments.runs import Group, Member
from battleship.game.benchmark_returns import BENCHMARKS, benchmark_return
from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.support.tables import Table

# `score` is the luck-adjusted turns, or else the plain ones. `return` is a benchmark's, or NaN.
GAME = np.dtype([("turns", "i4"), ("finished", "?"), ("score", "f8"), ("return", "f8")])
Games = NDArray[np.void]
Row = dict[str, Any]  # by the columns of groups.csv

# Each column's name in `columns=`, with its header and its meaning.
COLUMNS = {
    "runs": ("runs", "is the number of seeds."),
    "mean": ("mean", "is that of the runs' means."),
    "score": ("turns", "is the mean, with a 95% margin over seeds and maps."),
    "worst": ("worst", "is the highest mean of a single run."),
    "iqm": ("IQM", "is the mean without the best and the worst quarter of the runs."),
    "seeds": ("95% over seeds", "is Student's interval of the mean, on these maps."),
    "seed_sd": ("seed SD", "is the spread of the runs, less the luck of single games."),
    "maps": ("± over maps", "is the 95% margin of the mean from the choice of maps."),
    "difference": ("vs reference", "has a 95% margin over seeds and maps."),
    "better": ("P(better)", "is the chance that a run of the group beats a run of the reference."),
    "return": ("return", "is the benchmark's own, with a 95% margin over seeds and maps."),
    "unfinished": ("unfinished", "games count at the turn cap."),
}
ON_SCREEN = [name for name in COLUMNS if name != "score"]
ON_PAPER = ["runs", "score", "difference", "return"]


def as_games(record: Record, boards: Sequence[Board], adjusted: bool) -> Games:
    """A row for each game."""
    games = np.zeros(len(boards), GAME)
    games["turns"], games["finished"] = record.turns, [game.finished for game in record.games]
    games["score"] = record.adjusted if adjusted else record.turns
    games["return"] = list(map(benchmark_return, boards, (game.cells for game in record.games)))
    return games


def _cells(row: Row) -> dict[str, str]:
    """A row's text in each of `COLUMNS`."""

    def shown(key: str, spec: str = ".2f") -> str:
        value, margin = row[key], row.get(f"{key}_margin")
        return "-" if value is None else format(Estimate(value, margin), spec)

    interval = f"{shown('seeds_low')} to {shown('seeds_high')}"
    score = f"{Estimate(row['mean'], row['margin']):.2f}"
    if row["margin"] is None:
        score = f"{row['mean']:.2f} (± {row['maps_margin']:.2f})"
    return {
        **{name: shown(name, "d") for name in ("runs", "unfinished")},
        **{name: shown(name) for name in ("mean", "worst", "iqm", "seed_sd")},
        "score": score,
        "seeds": "-" if row["seeds_low"] is None else interval,
        "maps": shown("maps_margin"),
        "difference": shown("difference", "+.2f") + ("*" if row["significant"] else ""),
        "better": shown("probability_of_improvement"),
        "return": shown("benchmark_return", ".3f"),
    }


@dataclass(frozen=True)
class Comparison:
    """The groups and baselines that played the same maps, and how they did."""

    rules: Rules
    adjusted: bool  # whether the luck is out of the scores
    groups: Sequence[Group]
    games: Mapping[Member, Games]
    reference: str  # a label, which may be of a group that didn't play under these rules
    chosen: Sequence[str] = ()  # the columns, if the user has named them

    @cached_property
    def played(self) -> dict[str, Games]:
        """The games of each group that has any, by its label and indexed [run, map]."""
        return {
            group.label: np.stack(games)
            for group in self.groups
            if (games := [self.games[member] for member in group.members if member in self.games])
        }

    @cached_property
    def rows(self) -> list[Row]:
        """One for each group, the best first."""
        rows = [self._row(g) for g in self.groups if g.label in self.played and not g.is_baseline]
        tested = stats.holm({r["group"]: r["p_value"] for r in rows if r["p_value"] is not None})
        for row in rows:
            row["p_value"] = tested.get(row["group"])
            row["significant"] = tested.get(row["group"], 1) < 0.05
        return sorted(rows, key=lambda row: row["mean"])

    @cached_property
    def baseline_rows(self) -> list[Row]:
        return [self._row(g) for g in self.groups if g.label in self.played and g.is_baseline]

    @property
    def title(self) -> str:
        """What the figures are, in words."""
        measure, maps = "Luck-adjusted" if self.adjusted else "Plain", self.rows[0]["games"]
        return f"{measure} turns to win on {maps:,} maps, env={rules_name(self.rules)}"

    def notes(self, quote: Callable[[str], str] = str) -> list[str]:
        """Sentences about the reference and the stars."""
        if self.reference not in self.played:
            return []
        notes = [f"The reference is {quote(self.reference)}."]
        if any(row["significant"] for row in self.rows):
            tests = sum(row["p_value"] is not None for row in self.rows)
            corrected = f", with Holm's correction for {tests} comparisons" if tests > 1 else ""
            notes.append(f"A star marks a difference at the 5% level{corrected}.")
        return notes

    def columns(self, default: Sequence[str] = ON_SCREEN) -> Sequence[str]:
        """The names of the columns to show."""
        benchmark = self.rules in BENCHMARKS
        return self.chosen or [name for name in default if benchmark or name != "return"]

    def table(self, default: Sequence[str] = ON_SCREEN) -> Table:
        """The groups, and then the baselines."""
        columns, rows = self.columns(default), [*self.rows, *self.baseline_rows]
        lines = [[row["group"], *(_cells(row)[name] for name in columns)] for row in rows]
        return Table(["group", *(COLUMNS[name][0] for name in columns)], lines)

    def latex(self) -> str:
        """The table for a paper, with all that a reader needs in its notes."""
        notes, columns = ["Bold: the group with the lowest mean."], self.columns(ON_PAPER)
        if {"score", "difference", "return"} & set(columns):
            notes.append("± gives the 95% interval over seeds and maps.")
        if "score" in columns and any(row["margin"] is None for row in self.rows):
            notes.append("In parentheses it covers only the maps, as there are too few seeds.")
        capped = [row for row in (*self.rows, *self.baseline_rows) if row["unfinished"]]
        if capped and "unfinished" not in columns:
            counts = "; ".join(f"{row['unfinished']:,} of {row['group']}" for row in capped)
            notes.append(f"Unfinished games count at the turn cap: {counts}.")
        best = [at for at, row in enumerate(self.rows) if row["mean"] == self.rows[0]["mean"]]
        text = " ".join(notes + self.notes())
        return self.table(ON_PAPER).latex(self.title, text, best, rule_above=len(self.rows))

    def _samples(self, label: str, field: str) -> stats.Turns:
        """A baseline has no seeds: it stands for runs that all play alike."""
        if any(group.is_baseline and group.label == label for group in self.groups):
            return self.played[label][field].repeat(stats.FEWEST_SEEDS, axis=0)
        return self.played[label][field]

    def _row(self, group: Group) -> Row:
        label, played = group.label, self.played[group.label]
        turns = played["score"]
        scores = turns.mean(axis=1)
        low, high = stats.seed_interval(scores) or (None, None)
        gap = p_value = chance = paid = None
        if label != self.reference and self.reference in self.played and not group.is_baseline:
            base = self._samples(self.reference, "score")
            gap, p_value = stats.difference(turns, base)
            chance = stats.probability_of_improvement(scores, base.mean(axis=1))
        if self.rules in BENCHMARKS:
            paid = stats.mean(self._samples(label, "return"))
        row = {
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
            "adjusted": self.adjusted,
            "plain_mean": played["turns"].mean(axis=1).mean(),
            "env": rules_name(self.rules),
            "benchmark_return": paid and paid.mean,
            "benchmark_return_margin": paid and paid.margin,
            "margin": stats.mean(self._samples(label, "score")).margin,
            "p_value": p_value,
            "significant": False,
        }
        return row | dict.fromkeys(["runs", "iqm", "worst"]) if group.is_baseline else row
