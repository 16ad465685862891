"""`battleship report`: score a sweep's runs, and compare its groups."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from pydantic import Field

from battleship import luck
from battleship.cli.config import load_config
from battleship.game.rules import Rules
from battleship.players.lineup import line_up
from battleship.players.names import find_checkpoint_player
from battleship.study.report import HEADERS, Report
from battleship.study.runs import Run, choose_reference, find_runs, group_runs
from battleship.study.scores import Exam, GameRows
from battleship.support import console
from battleship.support.code import Code
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import user_path, write_atomically

HELP = """
usage: battleship report FOLDER [key=value ...]

Group the runs in a folder by their settings, score a checkpoint of each on the same fresh maps,
and write report.md, table.tex, CSV files and the curves as PNG, PDF and SVG.

  games=2000       maps for each run; scores are cached, so only new runs play
  checkpoint=best  or last, which no validation luck has chosen
  adjust=true      take the luck out of the scores
  baselines=[...]  players to show beside the groups; default: hunt_target and density
  code=[FILES]     the files of the runs' own networks and observations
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
    code: tuple[str, ...]
    adjust: bool
    baselines: tuple[str, ...]


def _is_folder(argument: str) -> bool:
    key, equals, _ = argument.partition("=")
    known = key in [field.name for field in fields(ReportConfig)]
    return not argument.startswith(("-", "hydra")) and (
        not equals or (not known and os.path.lexists(user_path(argument)))
    )


def _adjustable(runs: Sequence[Run], progress: console.Progress) -> frozenset[Rules]:
    """The rules that have a value. Any that is missing is learned here, and not in each worker."""
    served = set()
    for rules in dict.fromkeys(run.rules for run in runs):
        try:
            luck.value_for(rules, progress)
            served.add(rules)
        except luck.Unavailable as reason:
            warn(f"Some scores are plain. {reason}")
    return frozenset(served)


def _score(config: ReportConfig, runs: list[Run], left_out: dict[str, str]) -> Report | None:
    code, folder = Code.of(config.code), runs[0].folder.parent
    # A typo shouldn't wait for the games.
    rules = choose_reference(group_runs(runs), config.reference).runs[0].rules
    baselines = line_up(config.baselines, rules, code=code)
    files = [run.folder / f"{config.checkpoint}.safetensors" for run in runs]
    entrants = [
        (find_checkpoint_player(f, code=code), r.rules) for f, r in zip(files, runs, strict=True)
    ]
    entrants += [(recipe, rules) for recipe in baselines.values()]
    played = []
    with console.progress_bar() as progress:
        adjusted = _adjustable(runs if config.adjust else [], progress)
        exam = Exam(config.games, config.seed, adjusted, folder / ".scores")
        for games in exam.sit_all(entrants, config.workers):
            played.append(games)
            progress("players scored", len(played), len(entrants))
    named = dict(zip([*(run.folder for run in runs), *baselines], played, strict=True))
    rows: dict[Any, GameRows] = {key: g for key, g in named.items() if not isinstance(g, str)}
    left_out |= {
        getattr(k, "name", str(k)): why for k, why in named.items() if isinstance(why, str)
    }
    if not (groups := group_runs([run for run in runs if run.folder in rows])):
        return None
    reference = choose_reference(groups, config.reference)
    lines = {name: rows[name] for name in baselines if name in rows}
    return Report(groups, reference, rows, left_out, config.checkpoint, adjusted, lines)


def run(overrides: list[str]) -> None:
    flags = ("--cfg", "-c", "--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp")
    pairs = zip(["", *overrides], overrides, strict=False)
    bare = [word for before, word in pairs if before not in flags and _is_folder(word)]
    if len(bare) > 1:
        raise BattleshipError("Give one folder, and quote its name if it has spaces.")
    keyed = [f"folder={item}" if item in bare else item for item in overrides]
    texts, lists = ["folder", "reference", "out"], ["code", "baselines"]
    config = load_config("report", ReportConfig, keyed, texts, lists)
    if not config.folder:
        raise BattleshipError("Say which folder, such as: battleship report sweeps/reward")
    folder = user_path(config.folder)
    runs, left_out = find_runs(folder.absolute())
    report = _score(config, runs, left_out) if runs else None
    for name, why in left_out.items():
        console.say(f"Left out {name}: {why}.")
    if report is None:
        raise BattleshipError(f"{folder} holds no finished run that can be scored; see above.")
    out = user_path(config.out) if config.out else folder / "report"
    for name, content in report.files().items():
        write_atomically(out / name, content)
    reference = report.reference.label
    console.say(f"{report.measure} on {config.games:,} maps. The reference is {reference}.")
    console.print_table(HEADERS, report.table())
    console.say(f"Wrote report.md, table.tex, the CSV files and the curves to {out}")
