"""What to train: a composed or stored config, with the parts that it names found and checked."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from battleship.agents.config import METHODS, DistillConfig, TrainConfig
from battleship.agents.parts import is_own_choice, named_part, own_names, stored_parts
from battleship.agents.storage.run_folder import CONFIG, read_config
from battleship.compose.composing import PARTS, PLAIN, Lookup, compose, compose_data
from battleship.compose.overrides import Overrides, key_of, read_overrides
from battleship.envs.map_source import as_grids
from battleship.game.placer import Weighted
from battleship.game.placers import PLACERS, anchored, as_placer
from battleship.players.names import find_player
from battleship.players.recipes import Recipe
from battleship.support.code import Code, code_argument
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import user_path
from battleship.support.parts import Part, is_own, name_of, source_hash, wanted
from battleship.support.schema import parse
from battleship.support.workers import rare_collections

TEACHER = "agent.teacher"
OBJECT_KEYS = (*PARTS, "placer", TEACHER)  # these take a class or a function from Python
RESUME_KEYS = ("steps", "device", "threads", "save_seconds")  # what a resumed run may change

Objects = Mapping[str, Any]  # what Python passed for those keys


@dataclass(frozen=True)
class RunSpec:
    """A run that is ready to start."""

    config: TrainConfig
    parts: Mapping[str, Part]
    code: Code  # what its checkpoints need, in this process
    teacher: Recipe | None
    resume: bool

    def into(self, folder: Path) -> "RunSpec":
        """This run as one of many: in `folder`, and going on from whatever is there."""
        config = replace(self.config, out=str(folder))
        return replace(self, config=config, resume=(folder / CONFIG).exists())

    def resume_words(self) -> list[str]:
        """What a resume must name again, because it runs code."""
        words = code_words(self.config.choices.values())
        if _runs_code(teacher := getattr(self.config.agent, "teacher", "")):
            words.append(f"{TEACHER}={teacher}")
        return words


def code_words(choices: Iterable[Mapping[str, Any]]) -> list[str]:
    """The `code=` that supplies the user's parts among these, if there are any."""
    return [code_argument(names)] if (names := own_names(choices)) else []


def _runs_code(teacher: str) -> bool:
    return is_own(teacher) or teacher.endswith((".py", "js"))


def _named_by_target(choice: Any) -> Any:
    """Hydra's `_target_: package.module.Name` is our `name: package.module:Name`."""
    if not isinstance(choice, dict) or "_target_" not in choice:
        return choice
    options = {key: value for key, value in choice.items() if key not in ("_target_", "_partial_")}
    target = str(choice["_target_"])
    return options | {"name": target if is_own(target) else ":".join(target.rpartition(".")[::2])}


def _part(kind: str, choice: Mapping[str, Any], objects: Objects) -> Part:
    if kind not in objects:
        return named_part(kind, choice)
    options = {key: value for key, value in choice.items() if key != "name"}
    return Part(kind, choice["name"], objects[kind], options)


@cache
def _defaults(*overrides: str) -> Mapping[str, Any]:
    return compose_data("train", overrides)


def _with_own_options(kind: str, choice: dict[str, Any], objects: Objects) -> dict[str, Any]:
    """The config of a user's part."""
    part = _part(kind, {"name": choice["name"]}, objects)
    if kind == "agent":  # A subclass takes its method's settings. Any other key is its own.
        method = getattr(part.target, "method", None)
        if not isinstance(part.target, type) or method not in METHODS:
            raise part.fault("must be a subclass of battleship.agents.PPO, DQN or Distill.")
        known = {field.name for field in fields(METHODS[method])} - {"name", "own"}
        own = {key: value for key, value in choice.items() if key not in known}
        settings = {key: value for key, value in choice.items() if key in known}
        return _defaults(f"agent={method}")["agent"] | settings | {"own": own}
    # Where an experiment names a part, Hydra merges in the options of the default one.
    if not (default := _defaults()[kind]).keys() <= choice.keys():
        return choice
    taken = (*wanted(part.target, **choice), "name")
    return {k: v for k, v in choice.items() if k in taken or (k, v) not in default.items()}


def _checked(config: TrainConfig, parts: Mapping[str, Part]) -> TrainConfig:
    """The config with the hashes of what the user brought, once the options are seen to fit."""
    network = parts["network"]
    network.keywords(1, rules=None, view_shape=None)
    parts["agent"].keywords(1, rules=None)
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
    teacher = None
    if isinstance(config.agent, DistillConfig):
        teacher = find_player(objects.get(TEACHER, config.agent.teacher), code=code)
    return RunSpec(_checked(config, parts), parts, code, teacher, resume)


def spec_from_data(data: Mapping[str, Any], objects: Objects | None = None) -> RunSpec:
    """A new run of a composed config. The parts that it names are the user's to run."""
    data, objects = {key: _named_by_target(value) for key, value in data.items()}, objects or {}
    code = Code.of(data.pop("code", None))
    if data.pop("resume", None):
        raise BattleshipError("Give resume= on the command line, without a config of your own.")
    with rare_collections():  # this loads torch
        for kind in PARTS:
            if isinstance(data.get(kind), dict) and is_own_choice(data[kind]):
                data[kind] = _with_own_options(kind, data[kind], objects)
        config = parse(TrainConfig, data)
        parts = {kind: _part(kind, choice, objects) for kind, choice in config.choices.items()}
    named = own_names(choice for kind, choice in config.choices.items() if kind not in objects)
    return _spec(config, parts, objects, code + Code.of(named), resume=False)


def _resumed(words: list[str], values: dict[str, Any], objects: Objects, code: Code) -> RunSpec:
    stored = read_config(values.pop("resume"))
    # A part or a teacher may be named again, as it was at the start.
    for kind, choice in stored.choices.items():
        title = str(values.get(kind)).rpartition(":")[2]
        if is_own_choice(choice) and title == choice["name"].rpartition(":")[2]:
            code += Code.of(objects.get(kind, values.pop(kind)))
    teacher = getattr(stored.agent, "teacher", "")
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
        parts, warnings = stored_parts(config.choices, config.sources, code)
    except BattleshipError as error:
        raise BattleshipError(f"{config.out}: {error}") from error.__cause__
    spec = _spec(config, parts, objects, code, resume=True)
    for key in {"maps", "placer"} - parts.keys():
        if spec.config.sources.get(key) != config.sources.get(key):
            warnings.append(f"{getattr(config, key)} has changed since the run began.")
    warn(*warnings)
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
            objects[key], values[key] = value, name_of(value)
            code += Code.of(None if key == TEACHER else [value])
    if values.get("resume") is not None:
        return _resumed(words, values, objects, code)
    composed = compose("train", words, lookup, values)
    composed.apply_hydra_settings("mode")
    data = composed.data()
    if "out" not in values:
        data["out"] = composed.get("hydra.run.dir") or data["out"]
    return spec_from_data(data | {"code": code + Code.of(data["code"])}, objects)
