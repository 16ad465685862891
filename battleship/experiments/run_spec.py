"""What to train: a composed or stored config, with the parts that it names found and checked."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from battleship.agents.config import TrainConfig
from battleship.agents.parts import (
    built_in_name,
    group_defaults,
    is_own_choice,
    own_names,
    stored_parts,
)
from battleship.agents.storage.catalog import RESUME
from battleship.agents.storage.run_folder import CONFIG, read_config, run_folder, stored_config
from battleship.arena.spec import PlayerSpec
from battleship.compose.composing import PARTS, PLAIN, Composed, Lookup, compose
from battleship.compose.overrides import Overrides, key_of, read_overrides
from battleship.envs.map_source import as_grids
from battleship.envs.rewards import PRESETS
from battleship.experiments.settling import (
    Objects,
    compose_run,
    find_part,
    named_by_target,
    refuse_idle_keys,
    refuse_what_cannot_hold,
    what_followed,
)
from battleship.game.placer import Weighted
from battleship.game.placers import PLACERS, anchored, as_placer
from battleship.players.names import find_player
from battleship.players.program import SCRIPTS
from battleship.support.code import Code, code_argument
from battleship.support.errors import BattleshipError, UnknownKey, warn
from battleship.support.files import user_path
from battleship.support.formats import REMOVED_KEYS, is_earlier
from battleship.support.importing import reference, title_in
from battleship.support.parts import Part, name_of, source_hash, wanted
from battleship.support.schema import parse
from battleship.support.workers import rare_collections

TEACHER = "agent.teacher"
OBJECT_KEYS = (*PARTS, "placer", TEACHER)  # these take a class or a function from Python
RESUME_KEYS = ("steps", "device", "threads", "save_seconds")  # what a resumed run may change


@dataclass(frozen=True)
class RunSpec:
    """A run that is ready to start."""

    config: TrainConfig
    parts: Mapping[str, Part]
    code: Code  # what its checkpoints need, in this process
    teacher: PlayerSpec | None
    resume: bool
    followed: tuple[str, ...] = ()  # the defaults that followed from other choices, in words

    @property
    def lines(self) -> list[str]:
        """What a run says before it starts: what it pays, and what followed."""
        reward = self.parts["reward"]
        paid = reward.name if is_own_choice(self.config.reward) else reward.target
        teacher = f"{self.config.agent['teacher']} teaches." if self.teacher else None
        return [teacher or f"The reward pays {paid}.", *self.followed]

    def into(self, folder: Path) -> "RunSpec":
        """This run as one of many: in `folder`, and going on from whatever is there."""
        config = replace(self.config, out=str(folder))
        return replace(self, config=config, resume=(folder / CONFIG).exists())

    def refuse_changed_code(self, folder: Path) -> None:
        """Refuse to join the runs in `folder` if a part that they share now does something else."""
        own = {kind: part for kind, part in self.parts.items() if part.is_own}
        if not own:
            return
        from battleship.agents.storage.behaviour import refuse_changed
        from battleship.agents.storage.checkpoint import load_checkpoint

        ours = json.loads(json.dumps(self.config.stored()))
        for file in folder.glob(f"*/{RESUME}"):
            theirs = stored_config(file.parent)
            if all(theirs.get(key) == ours[key] for key in ("sources", "network", "obs", *own)):
                saved = load_checkpoint(file)
                refuse_changed(saved.metadata, saved.rebuild(self.code)[0], own, file)
                return

    def resume_words(self) -> list[str]:
        """What a resume must name again, because it runs code."""
        words = code_words(self.config.choices.values())
        if self.teacher and _runs_code(teacher := self.config.agent["teacher"]):
            words.append(f"{TEACHER}={teacher}")
        return words


def code_words(choices: Iterable[Mapping[str, Any]]) -> list[str]:
    """The `code=` that supplies the user's parts among these, if there are any."""
    return [code_argument(names)] if (names := own_names(choices)) else []


def _runs_code(teacher: str) -> bool:
    return ":" in teacher or bool(reference(teacher, (".py", *SCRIPTS)))  # cmd: and sb3: do too


def _without_inherited_options(part: Part, choice: dict[str, Any]) -> dict[str, Any]:
    """Where an experiment names a user's part, Hydra merges in the options of the default part.

    Drop those again, unless the user's part takes them.
    """
    inherited = group_defaults("network", "span") if part.kind == "network" else {}
    if part.kind == "reward":
        inherited = asdict(PRESETS["shaped"])
    if not inherited.keys() <= choice.keys():
        return choice
    taken = {"name", *wanted(part.target, **choice)}
    settled = ("potential", "luck_free") if part.kind == "reward" else ()
    dropped = {k for k, value in inherited.items() if choice[k] == value or k in settled} - taken
    return {key: value for key, value in choice.items() if key not in dropped}


def _checked(config: TrainConfig, parts: Mapping[str, Part]) -> TrainConfig:
    """The config with the hashes of what the user brought, once the options are seen to fit."""
    network = parts["network"]
    network.keywords(1, rules=None, view_shape=None)
    if not isinstance(network.target, type) and hasattr(network.target, "forward"):
        raise network.fault("is an instance. Pass the class, and its options by name.")
    own = [kind for kind, choice in config.choices.items() if is_own_choice(choice)]
    sources = {kind: source_hash(parts[kind].target) for kind in own}
    if config.placer and "placer" not in parts:
        placer = as_placer(config.placer, config.env)
        if config.placer not in PLACERS and isinstance(placer, Weighted):
            content = np.append(placer.weights, placer.contact)
            sources["placer"] = hashlib.sha256(content.tobytes()).hexdigest()
        config = replace(config, placer=anchored(config.placer))
    if config.maps is None:
        return replace(config, sources=sources)
    grids = as_grids(config.maps, config.env)
    sources["maps"] = hashlib.sha256(grids.tobytes()).hexdigest()
    return replace(config, sources=sources, maps=str(user_path(config.maps).absolute()))


def _spec(
    config: TrainConfig, parts: Mapping[str, Part], objects: Objects, code: Code, resume: bool
) -> RunSpec:
    from battleship.agents.algorithms.base import with_settings
    from battleship.agents.networks.network import has_memory

    own, settings = with_settings(parts["agent"])
    config = replace(config, agent={"name": own.name, **asdict(settings), **own.options})
    teacher = None
    if name := getattr(settings, "teacher", None):
        teacher = find_player(objects.get(TEACHER, name), code=code)
    if not resume:
        settings.check(config, has_memory(parts["network"].target))
    return RunSpec(_checked(config, parts), parts, code, teacher, resume)


def spec_from_data(data: Mapping[str, Any], objects: Objects | None = None) -> RunSpec:
    """A new run of a settled config. The parts that it names are the user's to run."""
    data, objects = {key: named_by_target(value) for key, value in data.items()}, objects or {}
    code = Code.of(data.pop("code", None))
    if data.pop("resume", None):
        raise BattleshipError("Give resume= on the command line, without a config of your own.")
    with rare_collections():  # this loads torch
        for kind in PARTS:
            if isinstance(choice := data.get(kind), dict) and is_own_choice(choice):
                data[kind] = _without_inherited_options(find_part(kind, choice, objects), choice)
        config = parse(TrainConfig, data)
        refuse_what_cannot_hold(config)
        parts = {kind: find_part(kind, choice, objects) for kind, choice in config.choices.items()}
        named = own_names(choice for kind, choice in config.choices.items() if kind not in objects)
        return _spec(config, parts, objects, code + Code.of(named), resume=False)


def spec_from_composed(composed: Composed, objects: Objects | None = None, **data: Any) -> RunSpec:
    """The run that `compose_run` has settled, with `data` in the place of some top-level keys."""
    try:
        spec = spec_from_data(composed.data() | data, objects)
    except UnknownKey as error:
        if error.key in REMOVED_KEYS:
            raise BattleshipError(f"{error.key} is gone. {REMOVED_KEYS[error.key]}") from None
        raise
    refuse_idle_keys(composed, spec.config, spec.parts)
    return replace(spec, followed=tuple(what_followed(composed)))


def _resumed(words: list[str], values: dict[str, Any], objects: Objects, code: Code) -> RunSpec:
    folder = run_folder(values.pop("resume"))
    stored = read_config(folder)
    # A part or a teacher may be named again, as it was at the start.
    for kind, choice in stored.choices.items():
        if is_own_choice(choice) and title_in(values.get(kind)) == title_in(choice["name"]):
            code += Code.of(objects.get(kind, values.pop(kind)))
    teacher = str(stored.agent.get("teacher", ""))
    if _runs_code(teacher) and values.pop(TEACHER, "") != teacher:
        raise BattleshipError(f"This run's teacher runs code. Name it again: {TEACHER}={teacher}")
    keys = [*map(key_of, words), *values]
    if fixed := [key for key in keys if key not in RESUME_KEYS]:
        raise BattleshipError(
            f"A resumed run keeps its config, so {fixed[0]} cannot be set. "
            "To change it, start a new run with init=<checkpoint>."
        )
    changed = compose("train", words, PLAIN, values)
    config = parse(TrainConfig, asdict(stored) | {key: changed.get(key) for key in keys})
    try:
        parts = stored_parts(config.choices, config.sources, code)
    except BattleshipError as error:
        raise BattleshipError(f"{config.out}: {error}") from error.__cause__
    spec = _spec(config, parts, objects, code, resume=True)
    for key in {"maps", "placer"} - parts.keys():
        if spec.config.sources.get(key) != config.sources.get(key):
            raise BattleshipError(
                f"{getattr(config, key)} has changed since the run began. Put it back as it was, "
                f"or start a new run with init={folder}"
            )
    if is_earlier(stored_config(folder)):
        warn(
            f"An earlier release began this run. It goes on in one phase, under the nearest "
            f"settings. {spec.lines[0]}"
        )
    return spec


def spec_from_overrides(
    overrides: Overrides, lookup: Lookup = PLAIN, keywords: Mapping[str, Any] | None = None
) -> RunSpec:
    """The run that these ask for: a new one, or with `resume=` one to go on with."""
    words, values = read_overrides("train", overrides, keywords)
    code, objects = Code.of(values.pop("code", None)), {}
    for key, value in values.items():  # a config holds names, so that it can be stored
        if isinstance(value, os.PathLike):
            values[key], code = os.fspath(value), Code.for_checkpoint(value, code)
        elif key in OBJECT_KEYS and not isinstance(value, str | list | tuple | None):
            objects[key], values[key] = value, built_in_name(key, name_of(value))
            if key != TEACHER:
                code += Code.of([value])
    if values.get("resume") is not None:
        return _resumed(words, values, objects, code)
    composed = compose_run(words, lookup, values, objects)
    composed.apply_hydra_settings("mode")
    out = (None if "out" in values else composed.get("hydra.run.dir")) or composed.get("out")
    return spec_from_composed(composed, objects, out=out, code=code + Code.of(composed.get("code")))
