"""`battleship report`: score a sweep's runs, and compare its groups."""

import os
from dataclasses import dataclass, fields
from typing import Annotated, Literal

from pydantic import Field

from battleship.cli.config import load_config
from battleship.study.report import HEADERS, Report
from battleship.study.runs import choose_reference, find_runs, group_runs
from battleship.study.scores import score_runs
from battleship.support import console
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path, write_atomically

HELP = """
usage: battleship report FOLDER [key=value ...]

Group the runs in a folder by their settings, score a checkpoint of each on the same fresh maps,
and write report.md, groups.csv, runs.csv, curves.csv and curves.png, replacing earlier ones.

  games=2000       maps for each run; scores are cached, so only new runs play
  checkpoint=best  or last, which no validation luck has chosen
  seed=0           chooses the maps
  reference=LABEL  the group that the others are compared with; default: the first
  out=DIR          default: FOLDER/report
  workers=N        processes; default: all cores

examples:
  battleship train -m seed=0,1,2 reward=shaped,sparse out=sweeps/reward
  battleship report sweeps/reward reference=reward=sparse games=5000
"""


@dataclass(frozen=True)
class ReportConfig:
    folder: str | None
    games: Annotated[int, Field(ge=2, le=1_000_000)]
    checkpoint: Literal["best", "last"]
    seed: int
    reference: str | None
    out: str | None
    workers: Annotated[int, Field(ge=1, le=1024)] | None


def _is_folder(argument: str) -> bool:
    key, equals, _ = argument.partition("=")
    known = key in [field.name for field in fields(ReportConfig)]
    return not equals or (not known and os.path.lexists(user_path(argument)))


def run(overrides: list[str]) -> None:
    if sum(map(_is_folder, overrides)) > 1:
        raise BattleshipError("Give one folder, and quote its name if it has spaces.")
    keyed = [f"folder={item}" if _is_folder(item) else item for item in overrides]
    config = load_config("report", ReportConfig, keyed, texts=["folder", "reference", "out"])
    if not config.folder:
        raise BattleshipError("Say which folder, such as: battleship report sweeps/reward")
    folder = user_path(config.folder)
    runs, left_out = find_runs(folder.absolute())
    if runs:
        choose_reference(group_runs(runs), config.reference)  # a typo shouldn't wait for the games

    games = {}
    with console.progress_bar() as progress:
        scored = score_runs(runs, config.checkpoint, config.games, config.seed, config.workers)
        for done, (played, each) in enumerate(zip(scored, runs, strict=True), start=1):
            if isinstance(played, str):
                left_out[each.folder.name] = played
            else:
                games[each.folder] = played
            progress("runs scored", done, len(runs))
    for name, why in left_out.items():
        console.say(f"Left out {name}: {why}.")
    if not games:
        raise BattleshipError(f"{folder} holds no finished run. Repeat the sweep to finish it.")

    groups = group_runs([each for each in runs if each.folder in games])
    reference = choose_reference(groups, config.reference)
    report = Report(groups, reference, games, left_out, config.checkpoint)
    out = user_path(config.out) if config.out else folder / "report"
    for name, content in report.files().items():
        write_atomically(out / name, content)
    console.say(f"Turns to win on {config.games:,} maps. The reference is {reference.label}.")
    console.print_table(HEADERS, [row.cells() for row in report.rows()])
    console.say(f"Wrote report.md, the CSV files and curves.png to {out}")
