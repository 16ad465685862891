"""The runs in a folder, and the groups of them that differ only by seed."""

import csv
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from battleship.agents.storage.identity import INCIDENTAL, identity
from battleship.envs.rewards import Reward
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import write_atomically
from battleship.support.schema import flatten, parse
from battleship.support.version import VERSION

JOBS = "jobs"  # in a sweep folder: each run's overrides and log
DEFAULT = "default"
UNSET = "unset"


@dataclass(frozen=True)
class StoredRun:
    """A run folder. `overrides` is None unless a sweep made it."""

    folder: Path
    seed: int
    steps: int  # as planned
    rules: tuple[Rules, ...]  # several, if it trained on a mix
    settings: Mapping[str, str]  # the config without the seed, by dotted key
    reward: str  # what it was paid, in words
    curve: Sequence[tuple[int, float, float]]  # steps, seconds, validation turns
    adjusted: Sequence[float]  # the same turns with the luck taken out, if validation did that
    overrides: Sequence[str] | None
    planned: float  # when, so that groups keep the order they were typed in

    @property
    def turns(self) -> Sequence[float]:
        """Each validation's sharpest score."""
        whole = len(self.adjusted) == len(self.curve)
        return self.adjusted if whole else [turns for *_, turns in self.curve]

    @property
    def finished(self) -> bool:
        return bool(self.curve) and self.curve[-1][0] >= self.steps


@dataclass(frozen=True, eq=False)
class Member:
    """One seed of a group: anything that `evaluate` takes, and its `run` if this kit trained it."""

    name: str
    player: Any
    run: StoredRun | None = None

    @classmethod
    def of(cls, run: StoredRun) -> "Member":
        return cls(run.folder.name, run.folder, run)


@dataclass(frozen=True)
class Group:
    """One way of training, from several seeds; or a baseline, which has one member."""

    label: str
    members: Sequence[Member]
    is_baseline: bool = False
    is_listed: bool = False  # the user named its members, so none may be left out

    @property
    def runs(self) -> list[StoredRun]:
        return [member.run for member in self.members if member.run]

    @property
    def settings(self) -> dict[str, str]:
        """Those of its runs. Where a user has listed runs that differ, each value is given."""
        keys = dict.fromkeys(key for run in self.runs for key in run.settings)
        return {
            key: "/".join(dict.fromkeys(run.settings.get(key, UNSET) for run in self.runs))
            for key in keys
        }

    @property
    def reward(self) -> str:
        return " or ".join(dict.fromkeys(run.reward for run in self.runs))


def job_file(folder: Path, suffix: str) -> Path:
    """Where a sweep keeps a file about the run in `folder`."""
    return folder.parent / JOBS / f"{folder.name}{suffix}"


def note_overrides(folder: Path, overrides: Sequence[str]) -> None:
    """Remember what was typed to get this run. The first sweep to ask for a run names it."""
    if not (file := job_file(folder, ".json")).exists():
        note = {"overrides": overrides, "planned": time.time(), "version": VERSION}
        write_atomically(file, json.dumps(note).encode())


def _identifying(overrides: Sequence[str]) -> tuple[str, ...]:
    """The overrides that decide what is learned, the seed apart."""
    return tuple(o for o in overrides if o.split("=")[0] not in ("seed", "code", *INCIDENTAL))


def _settings(config: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: json.dumps(value, separators=(",", ":")).strip('"')
        for key, value in flatten(identity(config))
        if key != "seed"
    }


def _reward(config: Mapping[str, Any]) -> str:
    config = identity(config)
    terms = config["reward"]
    paid = json.dumps(terms) if "name" in terms else str(parse(Reward, terms))
    return f"{paid}, under an earlier recipe" if "earlier_recipe" in config else paid


def read_run(folder: Path) -> StoredRun:
    """Read a run's config and curve."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        progress, notes = folder / "progress.csv", job_file(folder, ".json")
        lines = progress.read_text("utf-8-sig").splitlines() if progress.exists() else []
        rows = [*csv.DictReader(lines)]
        curve = [(int(r["steps"]), float(r["seconds"]), float(r["validation_turns"])) for r in rows]
        note = json.loads(notes.read_bytes()) if notes.exists() else {}
        return StoredRun(
            folder=folder,
            seed=int(config["seed"]),
            steps=int(config["steps"]),
            rules=parse(tuple[Rules, ...], [config["env"], *config.get("more_envs", ())]),
            settings=_settings(config),
            reward=_reward(config),
            curve=curve,
            adjusted=[
                float(r["validation_adjusted"]) for r in rows if r.get("validation_adjusted")
            ],
            overrides=note.get("overrides"),
            planned=note.get("planned", 0.0),
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        cause = f"{type(error).__name__}: {error}"
        raise BattleshipError(
            f"{folder.name} has a damaged config.json or progress.csv ({cause})"
        ) from None


def _run_names(folder: Path) -> set[str]:
    begun = {file.parent.name for file in folder.glob("*/config.json")}
    return begun | {file.stem for file in folder.glob(f"{JOBS}/*.json")}


def holds_runs(folder: Path) -> bool:
    """Whether there are runs directly inside `folder`, be they only planned."""
    return os.path.isdir(folder) and bool(_run_names(folder))  # noqa: PTH112 - no error on a long name


def find_runs(folder: Path) -> tuple[list[StoredRun], dict[str, str]]:
    """The finished runs directly inside `folder`, and why each of the others is left out."""
    if not holds_runs(folder):
        raise BattleshipError(f"{folder} holds no runs. Give the folder that has the run folders.")
    runs: dict[object, StoredRun] = {}
    left_out = {}
    for name in sorted(_run_names(folder)):
        try:
            run = read_run(folder / name) if (folder / name).exists() else None
        except BattleshipError as error:
            left_out[name] = str(error)
            continue
        if not (run and run.finished):
            left_out[name] = "it has not finished"
        elif (
            first := runs.setdefault((run.seed, frozenset(run.settings.items())), run)
        ) is not run:
            left_out[name] = f"it repeats {first.folder.name}, with the same settings and seed"
    return list(runs.values()), left_out


def group_runs(runs: Sequence[StoredRun]) -> list[Group]:
    """Group by config, and label by the overrides that not all share, or else by the settings."""
    by_settings: dict[frozenset[tuple[str, str]], list[StoredRun]] = {}
    for run in sorted(runs, key=lambda run: run.planned):
        by_settings.setdefault(frozenset(run.settings.items()), []).append(run)
    firsts = [members[0] for members in by_settings.values()]
    tries = _typed_labels(firsts), _setting_labels(firsts, brief=True), _setting_labels(firsts)
    labels = next((labels for labels in tries if len(set(labels)) == len(firsts)), tries[-1])
    return [
        Group(label, [Member.of(run) for run in sorted(members, key=lambda run: run.seed)])
        for label, members in zip(labels, by_settings.values(), strict=True)
    ]


def _typed_labels(runs: Sequence[StoredRun]) -> list[str]:
    if any(run.overrides is None for run in runs):
        return []
    typed = [_identifying(run.overrides or ()) for run in runs]
    return [
        " ".join(item for item in own if not all(item in other for other in typed)) or DEFAULT
        for own in typed
    ]


def _setting_labels(runs: Sequence[StoredRun], brief: bool = False) -> list[str]:
    """Name each config by where it departs from the commonest value of a setting."""
    keys = dict.fromkeys(key for run in runs for key in run.settings)
    usual = {k: Counter(run.settings.get(k) for run in runs).most_common(1)[0][0] for k in keys}

    def word(settings: Mapping[str, str], key: str) -> str:
        """If `brief`, another part, or a block that only one side has, is a single setting."""
        blocks = [key[:at] for at, letter in enumerate(key) if letter == "."] if brief else []
        for block in blocks:
            name = settings.get(f"{block}.name")
            if name and name != usual.get(f"{block}.name"):
                return f"{block}={name}"
            inside = [k for k in keys if k.startswith(f"{block}.")]
            if (has := any(map(settings.get, inside))) != any(map(usual.get, inside)):
                return f"{block}={'on' if has else 'null'}"
        return f"{key}={settings.get(key, 'null')}"

    return [
        " ".join(dict.fromkeys(word(own, k) for k in keys if own.get(k) != usual[k])) or DEFAULT
        for own in (run.settings for run in runs)
    ]


def differing_settings(groups: Sequence[Group]) -> dict[str, dict[str, str]]:
    """By label, a group's value of each setting in which any of the trained groups differ."""
    settings = {group.label: group.settings for group in groups if group.runs}
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    varied = [key for key in keys if len({own.get(key) for own in settings.values()}) > 1]
    return {label: {k: own.get(k, UNSET) for k in varied} for label, own in settings.items()}


def hidden_settings(groups: Sequence[Group]) -> dict[str, dict[str, str]]:
    """By label, the settings that a group doesn't share with most, and that its label omits."""
    settings, hidden = differing_settings(groups), defaultdict[str, dict[str, str]](dict)
    counts = Counter(item for own in settings.values() for item in own.items())
    for label, own in settings.items():
        named = tuple(f"{word.partition('=')[0]}." for word in label.split() if "=" in word)
        for key, value in own.items():
            if 2 * counts[key, value] <= len(settings) and not f"{key}.".startswith(named):
                hidden[label][key] = value
    return hidden


def shared_overrides(groups: Sequence[Group]) -> str:
    """What was typed for every run, and is therefore in no label."""
    typed = [_identifying(run.overrides or ()) for group in groups for run in group.runs]
    return " ".join(dict.fromkeys(o for own in typed for o in own if all(o in t for t in typed)))


def _named(name: str, labels: Iterable[str]) -> list[str]:
    """The labels that are this name, or have it as their value."""
    return [label for label in labels if name in (label, label.partition("=")[2])]


def new_labels(labels: Sequence[str], items: Sequence[str], groups: int) -> dict[str, str]:
    """What to call each of `labels`. The items are OLD:NEW, or a name for each of the `groups`."""
    renamed = {label: label for label in labels}
    for place, item in enumerate(items):
        # Either side may have colons of its own.
        splits = [(item[:at], item[at + 1 :]) for at, letter in enumerate(item) if letter == ":"]
        pairs = [(label, new) for old, new in splits for label in _named(old, labels)]
        if len(pairs) != 1 and (len(items) != groups or any(":" in each for each in items)):
            raise BattleshipError(
                f"Cannot tell which row '{item}' names. Give labels=[OLD:NEW,...], or a name for "
                f"each group in this order: {', '.join(labels[:groups])}."
            )
        renamed.update(pairs or [(labels[place], item)])
    if len(set(renamed.values()) - {""}) < len(labels):
        raise BattleshipError("labels= must leave each row a name of its own.")
    return renamed


def choose_reference(groups: Sequence[Group], name: str | None) -> Group:
    """The group with this label or this value. Unnamed, the default or else the first."""
    by_label = {group.label: group for group in groups}
    if name is None:
        return by_label.get(DEFAULT, groups[0])
    if len(matches := _named(name, by_label)) != 1:
        raise unknown("reference", name, by_label)
    return by_label[matches[0]]
