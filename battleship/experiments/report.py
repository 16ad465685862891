"""A report's tables and curves: on the screen, as a DataFrame and as files."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from battleship.arena.stats import Estimate
from battleship.arena.tables import rules_name
from battleship.experiments.comparison import COLUMNS, Comparison, Row
from battleship.experiments.curves import FORMATS, draw_curves
from battleship.experiments.runs import (
    UNSET,
    Group,
    differing_settings,
    hidden_settings,
    shared_overrides,
)
from battleship.support.errors import BattleshipError
from battleship.support.files import file_hash, new_file, write_atomically
from battleship.support.tables import Block, Printed, code_span, csv_bytes

if TYPE_CHECKING:
    import pandas as pd

HEADING = "# Sweep report\n"
FILES = ["report.md", "table.tex", "groups.csv", "runs.csv", "curves.csv"]
FILES += [f"curves.{form}" for form in FORMATS]
HASHES = ".hashes.json"  # of the files that a report wrote, which the next one may replace


def _lacks_hashes(out: Path) -> bool:
    """Whether `out` holds a report of which it cannot be told what has been edited."""
    with suppress(OSError):
        text = (out / "report.md").read_text("utf-8", "replace")
        return text.startswith(HEADING) and not (out / HASHES).exists()
    return False


def check_folder(out: Path, overwrite: bool) -> None:
    """Refuse a folder in which writing a report would fail, or would destroy someone's work."""
    ours = ""
    with suppress(OSError):
        ours = (out / HASHES).read_text("utf-8", "replace")
    for file in (new_file(out / name, overwrite=True) for name in FILES):
        edited = os.path.lexists(file) and f'"{file_hash(file)}"' not in ours
        if edited and not (overwrite or _lacks_hashes(out)):
            raise BattleshipError(
                f"{file} has been edited, or no report wrote it. Move it, choose another out=, "
                "or pass overwrite=true."
            )


def _words(settings: Mapping[str, str], omit: str | None = UNSET) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items() if value != omit)


@dataclass(frozen=True, repr=False)
class Report(Printed):
    """Groups and baselines, compared under each set of rules, and why any run was left out."""

    groups: Sequence[Group]
    comparisons: Sequence[Comparison]
    left_out: Mapping[str, str]
    checkpoint: str = "best"

    @property
    def table(self) -> "pd.DataFrame":
        """groups.csv, by label."""
        import pandas as pd

        rows = [{k: float("nan") if v is None else v for k, v in r.items()} for r in self._rows()]
        return pd.DataFrame(rows).set_index("group")

    @property
    def _trained(self) -> list[Group]:
        """The groups with runs of this kit, whose settings and curves are known."""
        return [group for group in self.groups if group.runs]

    def blocks(self) -> Iterator[Block]:
        for comparison in self.comparisons:
            yield f"{comparison.title}."
            yield comparison.table()
            yield from comparison.notes()
        if shared := shared_overrides(self._trained):
            yield f"All runs were trained with {shared}."
        for label, settings in hidden_settings(self.groups).items():
            yield f"{label} has {_words(settings, omit=None)}."
        yield from (f"Left out {name}: {why}." for name, why in self.left_out.items())

    def _rows(self) -> list[Row]:
        rewards = {group.label: group.reward for group in self._trained}
        settings = {label: _words(own) for label, own in differing_settings(self.groups).items()}
        return [
            row | {"reward": rewards.get(row["group"]), "settings": settings.get(row["group"])}
            for comparison in self.comparisons
            for row in comparison.rows
        ]

    def _run_rows(self) -> Iterator[Sequence[object]]:
        which = "group", "run", "seed", "steps", "seconds"
        yield *which, "games", "mean", "margin", "unfinished", "env"
        for comparison, group in product(self.comparisons, self.groups):
            for member in group.members:
                if member in comparison.games and not group.is_baseline:
                    games, run = comparison.games[member], member.run
                    score, unfinished = Estimate.of(games["score"]), (~games["finished"]).sum()
                    training = (run.seed, *run.curve[-1][:2]) if run else (None, None, None)
                    figures = len(games), score.mean, score.margin, unfinished
                    env = rules_name(comparison.rules)
                    yield group.label, member.name, *training, *figures, env

    def _curve_rows(self) -> Iterator[Sequence[object]]:
        yield "group", "run", "seed", "steps", "seconds", "validation_turns", "validation_adjusted"
        for group in self.groups:
            for run in group.runs:
                whole = run.adjusted if run.turns is run.adjusted else ()
                for at, adjusted in zip_longest(run.curve, whole):
                    yield group.label, run.folder.name, run.seed, *at, adjusted

    def _curves(self) -> dict[str, bytes]:
        if not (groups := self._trained):
            return {}
        reference = next((g for g in groups if g.label == self.comparisons[0].reference), groups[0])
        lines = {  # only under the rules of the reference's own validations
            row["group"]: row["mean"]
            for comparison in self.comparisons
            if (comparison.rules,) == reference.runs[0].rules
            for row in comparison.baseline_rows
        }
        pictures = draw_curves(groups, reference, lines)
        return {f"curves.{form}": picture for form, picture in pictures.items()}

    def _markdown(self) -> Iterator[str]:
        yield HEADING
        played = f" A run plays with its {self.checkpoint} checkpoint." if self._trained else ""
        yield f"Everyone plays the same fresh maps, and fewer turns are better.{played}\n"
        for comparison in self.comparisons:
            yield from (f"## {comparison.title}\n", comparison.table().markdown())
            yield " ".join(comparison.notes(code_span)) + "\n"
        shown = dict.fromkeys(name for each in self.comparisons for name in each.columns())
        yield "".join("- **{}** {}\n".format(*COLUMNS[name]) for name in shown)
        if self._trained:
            yield from ("![Learning curves](curves.png)\n", "## Settings\n")
            if shared := shared_overrides(self._trained):
                yield f"All runs were trained with {code_span(shared)}.\n"
            yield "Here is what each group was paid, and every setting in which groups differ.\n"
            settings = differing_settings(self._trained)
            for group in self._trained:
                others = _words(settings[group.label])
                has = f", and has {code_span(others)}" if others else ""
                yield f"- {code_span(group.label)} was paid {code_span(group.reward)}{has}.\n"
        if self.left_out:
            yield "## Left out\n"
            yield "".join(f"- {code_span(n)}: {code_span(w)}\n" for n, w in self.left_out.items())

    def files(self) -> dict[str, bytes]:
        """The content of each of the report's files."""
        latex = ["% It needs \\usepackage{booktabs}.", *(each.latex() for each in self.comparisons)]
        rows = self._rows()
        return {
            "report.md": "\n".join(self._markdown()).encode(errors="replace"),
            "table.tex": "\n".join(latex).encode(errors="replace"),
            "groups.csv": csv_bytes([rows[0].keys(), *(row.values() for row in rows)]),
            "runs.csv": csv_bytes(self._run_rows()),
            "curves.csv": csv_bytes(self._curve_rows()),
            **self._curves(),
        }

    def save(self, out: Path, overwrite: bool = False) -> Path | None:
        """Write the files. If an earlier report may have been edited, returns where it now is."""
        files, aside = self.files(), None
        check_folder(out, overwrite)
        present = [out / name for name in FILES if os.path.lexists(out / name)]
        if _lacks_hashes(out) and not overwrite:
            aside = Path(tempfile.mkdtemp(prefix="earlier-", dir=out))
            for file in reversed(present):  # report.md last, so that a kill changes nothing
                file.rename(aside / file.name)
        # The files that are there count as ours too, as a kill may leave some of them.
        hashes = [hashlib.sha256(content).hexdigest() for content in files.values()]
        hashes += filter(None, map(file_hash, present))
        write_atomically(out / HASHES, json.dumps(sorted(set(hashes)), indent=0).encode())
        for name in FILES:
            if name in files:
                write_atomically(out / name, files[name])
            else:
                (out / name).unlink(missing_ok=True)
        return aside
