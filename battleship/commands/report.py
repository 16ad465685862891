"""`battleship report`: score a sweep's runs, and compare its groups."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from joblib import cpu_count
from pydantic import Field

from battleship import luck
from battleship.arena.tables import rules_name
from battleship.compose.flags import load_config, read_flags
from battleship.experiments.report import Report
from battleship.experiments.runs import (
    Group,
    Run,
    choose_reference,
    find_runs,
    group_runs,
    new_labels,
)
from battleship.experiments.scores import EvalSet, GameRows, play_cached
from battleship.experiments.table import COLUMNS, Table
from battleship.game.rules import Rules
from battleship.players.lineup import line_up
from battleship.players.names import find_checkpoint_player
from battleship.players.recipes import Recipe
from battleship.support import console
from battleship.support.code import Code
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.files import user_path, write_atomically
from battleship.support.workers import run_locally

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
  env=[A,B]        score every run under these rules, a table for each; default: its own
  labels=[OLD:NEW] rename rows, such as 'labels=[cnn:Plain CNN]'
  columns=[...]    some of runs, mean, worst, iqm, seeds, seed_sd, maps, difference, better,
                   return and unfinished; default: all
  out=DIR          default: FOLDER/report
  workers=N        processes; default: all cores

examples:
  battleship train -m seed=0,1,2 network=span,cnn out=sweeps/network
  battleship report sweeps/network reference=cnn games=5000
  battleship report sweeps/network 'env=[small,contest]' 'columns=[mean,difference]'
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
    labels: tuple[str, ...]
    columns: tuple[str, ...]
    env: Rules | None = None
    more_envs: tuple[Rules, ...] = ()


def _is_folder(argument: str) -> bool:
    key, equals, _ = argument.partition("=")
    known = key in [field.name for field in fields(ReportConfig)]
    return not argument.startswith("hydra") and (
        not equals or (not known and os.path.lexists(user_path(argument)))
    )


def _eval_sets(
    config: ReportConfig, runs: Sequence[Run], progress: console.Progress
) -> dict[EvalSet, list[Path | str]]:
    """The games for each set of rules, with the folders of the runs that are to play them."""
    asked = [config.env, *config.more_envs] if config.env else []
    eval_sets: dict[EvalSet, list[Path | str]] = {}
    for rules in dict.fromkeys(asked or [rules for run in runs for rules in run.rules]):
        if adjusted := config.adjust:
            try:  # a value that is missing is learned here, and not in each worker
                luck.value_for(rules, progress)
            except luck.Unavailable as reason:
                warn(f"Some scores are plain. {reason}")
                adjusted = False
        players = [run for run in runs if asked or rules in run.rules]
        caps = {run.max_turns if rules in run.rules else None for run in players}
        cap = caps.pop() if len(caps) == 1 else None  # one table has one cap
        eval_set = EvalSet(rules, config.games, config.seed, adjusted, cap)
        eval_sets[eval_set] = [run.folder for run in players]
    return eval_sets


def _play(
    config: ReportConfig,
    runs: Sequence[Run],
    baselines: Mapping[str, Recipe],
    left_out: dict[str, str],
) -> dict[EvalSet, dict[Path | str, GameRows]]:
    """Each set's games, by a run's folder or a baseline's name. Who cannot play is `left_out`."""
    players: dict[Path | str, Recipe] = dict(baselines.items())
    for run in runs:
        file = run.folder / f"{config.checkpoint}.safetensors"
        players[run.folder] = find_checkpoint_player(file, code=Code.of(config.code))
    cache = runs[0].folder.parent / ".scores"
    with console.progress_bar() as progress:
        eval_sets = _eval_sets(config, runs, progress)
        entries = [(each, who) for each in eval_sets for who in (*eval_sets[each], *baselines)]
        tasks = [(eval_set, players[who]) for eval_set, who in entries]
        workers = min(config.workers or cpu_count(), len(tasks))
        scored = run_locally(partial(play_cached, cache), tasks, workers)
        played: dict[EvalSet, dict[Path | str, GameRows]] = {eval_set: {} for eval_set in eval_sets}
        for done, ((eval_set, who), games) in enumerate(zip(entries, scored, strict=True), 1):
            if isinstance(games, str):
                where = f" under env={rules_name(eval_set.rules)}" if len(eval_sets) > 1 else ""
                left_out[getattr(who, "name", str(who)) + where] = games
            else:
                played[eval_set][who] = games
            progress("players scored", done, len(tasks))
    return played


def _report(config: ReportConfig, runs: list[Run], left_out: dict[str, str]) -> Report | None:
    # A typo shouldn't wait for the games.
    if wrong := [name for name in config.columns if name not in COLUMNS]:
        raise unknown("column", wrong[0], COLUMNS)
    groups = group_runs(runs)
    baselines = line_up(config.baselines, config.env or runs[0].rules[0], code=Code.of(config.code))
    names = new_labels([*(g.label for g in groups), *baselines], config.labels, len(groups))
    asked = {new: old for old, new in names.items()}.get(config.reference or "", config.reference)
    reference = names[choose_reference(groups, asked).label]
    for old, new in names.items():
        if new != old:
            console.say(f"{new} stands for {old}.")

    played = _play(config, runs, {names[old]: baselines[old] for old in baselines}, left_out)
    scored = {who for games in played.values() for who in games}
    groups = [Group(names[g.label], [r for r in g.runs if r.folder in scored]) for g in groups]
    if not (groups := [group for group in groups if group.runs]):
        return None
    if config.reference and reference not in [group.label for group in groups]:
        warn(f"No run of the reference, {reference}, could be scored.")
    first = next((group for group in groups if group.label == reference), groups[0])
    tables = [Table(each, groups, played[each], first.label, config.columns) for each in played]
    return Report(groups, first, [t for t in tables if t.played], left_out, config.checkpoint)


def run(overrides: list[str]) -> None:
    bare = list(filter(_is_folder, read_flags(overrides).overrides))
    if len(bare) > 1:
        raise BattleshipError("Give one folder, and quote its name if it has spaces.")
    keyed = [f"folder={item}" if item in bare else item for item in overrides]
    config = load_config("report", ReportConfig, keyed)
    if not config.folder:
        raise BattleshipError("Say which folder, such as: battleship report sweeps/network")
    folder = user_path(config.folder)
    runs, left_out = find_runs(folder.absolute())
    report = _report(config, runs, left_out) if runs else None
    for name, why in left_out.items():
        console.say(f"Left out {name}: {why}.")
    if report is None:
        raise BattleshipError(f"{folder} holds no finished run that can be scored; see above.")
    out = user_path(config.out) if config.out else folder / "report"
    for name, content in report.files().items():
        write_atomically(out / name, content)
    for table in report.tables:
        compared = f" The reference is {table.reference}." * (table.reference in table.played)
        console.say(f"{table.title}.{compared}")
        headers, *lines = table.cells()
        console.print_table(headers, lines)
    console.say(f"Wrote report.md, table.tex, the CSV files and the curves to {out}")
