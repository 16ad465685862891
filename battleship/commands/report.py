"""`battleship report`: score several seeds of each way of training, and compare the groups."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from battleship.arena.journal import Journal
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.schedule import play_maps
from battleship.arena.spec import PlayerSpec
from battleship.arena.tables import rules_name
from battleship.commands.evaluate import Workers
from battleship.compose.composing import Lookup, compose_data
from battleship.compose.flags import load_config, read_flags
from battleship.compose.overrides import Overrides
from battleship.experiments.comparison import COLUMNS, Comparison, Games, as_games
from battleship.experiments.report import Report, check_folder
from battleship.experiments.runs import (
    Group,
    Member,
    choose_reference,
    find_runs,
    group_runs,
    holds_runs,
    new_labels,
    read_run,
)
from battleship.game.rules import CONTEST, Rules
from battleship.players.lineup import line_up, unused_name
from battleship.players.names import PlayerLike
from battleship.support import console
from battleship.support.code import Code, CodeLike
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.files import user_path
from battleship.support.generators import global_generators_kept
from battleship.support.schema import parse
from battleship.support.workers import stop_workers

Folder = str | os.PathLike[str]
Labelled = Mapping[str, Folder | Sequence[PlayerLike]]


@dataclass(frozen=True)
class ReportConfig:
    folder: str | None
    games: Annotated[int, Field(ge=2, le=1_000_000)]
    checkpoint: Literal["best", "last"]
    adjust: bool
    seed: int
    baselines: tuple[PlayerLike, ...]
    reference: str | None
    labels: tuple[str, ...]
    columns: tuple[str, ...]
    code: tuple[CodeLike, ...]
    out: str | None
    overwrite: bool
    workers: Workers
    env: Rules | None = None
    more_envs: tuple[Rules, ...] = ()

    def __post_init__(self) -> None:
        if wrong := [name for name in self.columns if name not in COLUMNS]:
            raise unknown("column", wrong[0], COLUMNS)

    @property
    def out_folder(self) -> Path | None:
        if self.out:
            return user_path(self.out)
        return user_path(self.folder) / "report" if self.folder else None


def _nothing_to_score(name: object, left_out: Mapping[str, str]) -> BattleshipError:
    reasons = "".join(f"\nLeft out {who}: {why}." for who, why in left_out.items())
    return BattleshipError(f"{name} has no finished run that can be scored.{reasons}")


def _folder_groups(folder: Folder, left_out: dict[str, str], prefix: str = "") -> list[Group]:
    runs, reasons = find_runs(user_path(folder).absolute())
    left_out |= {prefix + name: why for name, why in reasons.items()}
    if not runs:
        raise _nothing_to_score(folder, reasons)
    return group_runs(runs)


def _listed_group(label: str, players: Sequence[PlayerLike], left_out: dict[str, str]) -> Group:
    if not players:
        raise BattleshipError(f"{label} has no players. Give it one for each seed.")
    members: dict[object, Member] = {}
    for number, player in enumerate(players, 1):
        member, same = Member(f"{label} #{number}", player), str(id(player))
        if isinstance(player, str | os.PathLike):
            path = user_path(player)
            run = read_run(path.absolute()) if os.path.lexists(path / "config.json") else None
            if run and not run.finished:
                raise BattleshipError(f"The run {path} has not finished. Resume it first.")
            member, same = Member(os.fspath(player), player, run), os.path.realpath(path)
        if members.setdefault(same, member) is not member:
            left_out[f"{label} #{number}"] = "it is listed twice, and so is no further seed"
    return Group(label, list(members.values()), is_listed=True)


def _labelled_groups(labelled: Labelled, left_out: dict[str, str]) -> list[Group]:
    groups = []
    for label, given in labelled.items():
        if not (isinstance(label, str) and label.strip()):
            raise BattleshipError(f"A label must be some text, not {label!r}.")
        if isinstance(given, str | os.PathLike) and holds_runs(user_path(given)):
            found = _folder_groups(given, left_out, f"{label}: ")
            names = [f"{label} {group.label}" for group in found] if len(found) > 1 else [label]
            groups += [replace(group, label=n) for group, n in zip(found, names, strict=True)]
        else:
            players = given if isinstance(given, list | tuple) else [given]
            groups.append(_listed_group(label, players, left_out))
    return groups


def _entrant(config: ReportConfig, member: Member, rules: Rules) -> PlayerSpec:
    """The member's player, once it is known that it can be made under these rules."""
    player, code = member.player, Code.of(config.code)
    if member.run:
        code = Code.for_checkpoint(player, code)
        player = member.run.folder / f"{config.checkpoint}.safetensors"
    return line_up([player], rules, code=code).popitem()[1]


def _line_ups(
    config: ReportConfig, groups: Sequence[Group], envs: Sequence[Rules], left_out: dict[str, str]
) -> dict[Rules, dict[Member, PlayerSpec]]:
    """Who plays under each of the rules. A player that the user has named must play under some."""
    line_ups: dict[Rules, dict[Member, PlayerSpec]] = {rules: {} for rules in envs}
    for group in groups:
        for member in group.members:
            for rules in member.run.rules if member.run and not config.env else envs:
                try:
                    line_ups[rules][member] = _entrant(config, member, rules)
                except BattleshipError as error:
                    where = f" under env={rules_name(rules)}" if len(envs) > 1 else ""
                    left_out[member.name + where] = reason = str(error).rstrip(".")
            if group.is_listed and not any(member in each for each in line_ups.values()):
                raise BattleshipError(f"{member.name} cannot play: {reason}.")
    return line_ups


def _play(
    config: ReportConfig,
    rules: Rules,
    players: Mapping[Member, PlayerSpec],
    cache: Journal,
    progress: console.Progress,
) -> tuple[dict[Member, Games], bool]:
    """Each member's games, and whether their scores are adjusted."""
    named: dict[str, Member] = {}
    for member in players:
        named[unused_name(member.name, named)] = member
    maps = MapSet.generate(config.games, config.seed, rules, "report")
    settings = Settings(config.seed, workers=config.workers, adjust=config.adjust)
    specs = {name: players[member] for name, member in named.items()}
    records = play_maps(specs, [maps], settings, progress, cache).values()
    if names := [record.name for record in records if record.trained_on]:
        raise BattleshipError(f"{names[0]} trained on these very maps. Choose another seed=.")
    if reasons := [record.unadjusted for record in records if record.unadjusted]:
        warn(f"The scores under env={rules_name(rules)} are plain. {reasons[0]}")
    adjusted = config.adjust and not reasons
    return {named[r.name]: as_games(r, maps.boards, adjusted) for r in records}, adjusted


def _renamed(config: ReportConfig, groups: Sequence[Group]) -> tuple[list[Group], str]:
    """The groups under the names that `labels` gives them, and the reference's name."""
    count = sum(not group.is_baseline for group in groups)
    names = new_labels([group.label for group in groups], config.labels, count)
    for old, new in names.items():
        if new != old:
            console.say(f"{new} stands for {old}.")
    asked = {new: old for old, new in names.items()}.get(config.reference or "", config.reference)
    reference = names[choose_reference(groups, asked).label]
    return [replace(group, label=names[group.label]) for group in groups], reference


@global_generators_kept()  # a class that plays in this process has them seeded for each game
def _compare(config: ReportConfig, labelled: Labelled | None, progress: bool = True) -> Report:
    """Play the games. Every mistake shows before the first."""
    left_out: dict[str, str] = {}
    if labelled:
        groups = _labelled_groups(labelled, left_out)
    elif config.folder:
        groups = _folder_groups(config.folder, left_out)
    else:
        raise BattleshipError("Say which folder, such as: battleship report sweeps/network")
    if config.out_folder:
        check_folder(config.out_folder, config.overwrite)
    own = [rules for group in groups for run in group.runs for rules in run.rules] or [CONTEST]
    envs = list(dict.fromkeys([config.env, *config.more_envs] if config.env else own))
    swept = [run.folder.parent for group in groups if not group.is_listed for run in group.runs]
    taken = [group.label for group in groups]
    for name, player in line_up(config.baselines, envs[0], code=Code.of(config.code)).items():
        if name not in taken:
            groups.append(Group(name, [Member(name, player)], is_baseline=True))
    groups, reference = _renamed(config, groups)

    line_ups = _line_ups(config, groups, envs, left_out)
    able = {member for players in line_ups.values() for member in players}
    groups = [replace(g, members=[m for m in g.members if m in able]) for g in groups]
    groups = [group for group in groups if group.members]
    if all(group.is_baseline for group in groups):
        raise _nothing_to_score(config.folder or "The report", left_out)
    if reference not in [group.label for group in groups]:
        if config.reference:
            raise _nothing_to_score(f"The reference, {reference},", left_out)
        reference = groups[0].label

    comparisons, cache = [], Journal(swept[0] / ".scores" if swept else None, "cache")
    try:
        with console.progress_bar(progress) as bar:
            for rules, players in line_ups.items():
                games, adjusted = _play(config, rules, players, cache, bar)
                found = Comparison(rules, adjusted, groups, games, reference, config.columns)
                if found.rows:
                    comparisons.append(found)
    finally:
        stop_workers()
    return Report(groups, comparisons, left_out, config.checkpoint)


def _save(found: Report, config: ReportConfig) -> None:
    if config.out_folder and (aside := found.save(config.out_folder, config.overwrite)):
        console.say(f"The earlier report may have been edited, so it is kept in {aside}")


def report(
    runs: Folder | Labelled,
    *,
    overrides: Overrides = None,
    config_dir: Folder | None = None,
    progress: bool = True,
    **keys: Any,
) -> Report:
    """Score several seeds of each way of training on the same fresh maps, and compare them.

    Args:
        runs: A folder of runs; or a dict that gives each label such a folder, or a list with a
            player for each seed. A player is anything that `evaluate` takes.
        overrides: Dotted keys as a dict, or words as they are typed.
        config_dir: A folder of your own configs.
        progress: Whether to show a progress bar.
        **keys: The keys of `battleship report`. For a dict, files are written only with `out`.
            Without `env`, the rules are those of the runs, or else the contest's.

    Returns:
        The report, which prints as the command's tables. `table` is groups.csv as a DataFrame, by
        label, and `left_out` says why any run could not be used.

    Example:
        ```python
        found = battleship.report({"lattice": ["parity"], "odds": ["density"]}, games=100)
        print(found.table[["mean", "maps_margin"]])
        ```
    """
    labelled = runs if isinstance(runs, Mapping) else None
    if not (labelled or isinstance(runs, str | os.PathLike)):
        raise BattleshipError("Give a folder of runs, or a dict such as {'mine': [p0, p1, p2]}.")
    config = parse(ReportConfig, compose_data("report", overrides, Lookup(config_dir), **keys))
    if isinstance(runs, str | os.PathLike):
        config = replace(config, folder=os.fspath(runs))
    found = _compare(config, labelled, progress)
    _save(found, config)
    if found.left_out:
        warn(f"The report leaves out {', '.join(found.left_out)}. Its left_out says why.")
    return found


def _is_folder(argument: str) -> bool:
    key, equals, _ = argument.partition("=")
    known = key in [field.name for field in fields(ReportConfig)]
    return not argument.startswith("hydra") and (
        not equals or (not known and os.path.lexists(user_path(argument)))
    )


def run(overrides: list[str]) -> None:
    bare = list(filter(_is_folder, read_flags(overrides).overrides))
    if len(bare) > 1:
        raise BattleshipError("Give one folder, and quote its name if it has spaces.")
    keyed = [f"folder={item}" if item in bare else item for item in overrides]
    config = load_config("report", ReportConfig, keyed)
    found = _compare(config, None)
    try:
        found.show()
    finally:  # a closed pipe must not cost the files
        _save(found, config)
    console.say(f"Wrote report.md, table.tex, the CSV files and the curves to {config.out_folder}")
