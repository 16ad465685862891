"""What to train: a composed or stored config, with the parts that it names found and checked."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from battleship.agents.config import METHODS, DistillConfig, TrainConfig
from battleship.agents.parts import is_own_choice, named_part, own_names, stored_parts
from battleship.agents.storage.run_folder import CONFIG, read_config
from battleship.api.compose import CONFIG_FOLDER, PARTS, PLAIN, Lookup, compose_data
from battleship.api.overrides import protect, split_list, unquote
from battleship.api.yaml_files import read_yaml
from battleship.envs.map_source import as_grids
from battleship.game.placer import Weighted
from battleship.game.placers import PLACERS, anchored, as_placer
from battleship.players.names import PlayerLike, find_player
from battleship.players.recipes import Recipe
from battleship.support.code import NO_CODE, Code, code_argument
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import user_path
from battleship.support.parts import Part, is_own, source_hash, wanted
from battleship.support.schema import parse
from battleship.support.workers import rare_collections

TEXT_KEYS = ("out", "init", "resume", "maps", "placer", "agent.teacher")
KINDS = (*PARTS, "placer")  # of what may be the user's code
RESUME_KEYS = ("steps", "device", "threads", "save_seconds")  # what a resumed run may change
TEACHER = "agent.teacher"
DEFAULT_FILES = {"network": "network/span.yaml", "reward": "reward/shaped.yaml"}


@dataclass(frozen=True)
class Order:
    """A run that is ready to start."""

    config: TrainConfig
    parts: Mapping[str, Part]
    code: Code = NO_CODE  # what its checkpoints need, in this process
    teacher: Recipe | None = None
    resume: bool = False

    def resume_words(self) -> list[str]:
        """What a resume must name again, because it runs code."""
        names = own_names(self.config.choices.values())
        words = [code_argument(names)] if names else []
        if isinstance(self.config.agent, DistillConfig) and _runs_code(self.config.agent.teacher):
            words.append(f"{TEACHER}={self.config.agent.teacher}")
        return words

    def play_words(self) -> list[str]:
        """What a command needs in order to play this run's checkpoints."""
        names = own_names([self.config.network, self.config.obs])
        return [code_argument(names)] if names else []


@dataclass(frozen=True)
class Given:
    """What Python passed as objects: parts by their kind, a teacher, and `code`."""

    objects: Mapping[str, Any] = field(default_factory=dict)
    code: Code = NO_CODE


def _runs_code(teacher: str) -> bool:
    return is_own(teacher) or teacher.endswith((".py", "js"))


def _named_by_target(choice: Any) -> Any:
    """Hydra's `_target_: package.module.Name` is our `name: package.module:Name`."""
    if not isinstance(choice, dict) or "_target_" not in choice:
        return choice
    options = {key: value for key, value in choice.items() if key not in ("_target_", "_partial_")}
    target = str(choice["_target_"])
    return options | {"name": target if is_own(target) else ":".join(target.rpartition(".")[::2])}


def _part(kind: str, choice: Mapping[str, Any], given: Given) -> Part:
    if kind not in given.objects:
        return named_part(kind, choice)
    options = {key: value for key, value in choice.items() if key != "name"}
    return Part(kind, choice["name"], given.objects[kind], options)


def _without_inherited(kind: str, choice: dict[str, Any], given: Given) -> dict[str, Any]:
    """Drop the default part's options, which Hydra merges in where an experiment names a part."""
    default = OmegaConf.to_container(read_yaml(CONFIG_FOLDER / DEFAULT_FILES[kind])[1])
    assert isinstance(default, dict)
    if not default.keys() <= choice.keys():
        return choice
    taken = wanted(_part(kind, {"name": choice["name"]}, given).target, **choice)
    return {
        k: v for k, v in choice.items() if k in (*taken, "name") or (k, v) not in default.items()
    }


def _with_own_agent(agent: dict[str, Any], given: Given) -> dict[str, Any]:
    """A subclass takes its method's settings. Any other key is an option of its own."""
    part = _part("agent", {"name": agent["name"]}, given)
    method = getattr(part.target, "method", None)
    if not isinstance(part.target, type) or method not in METHODS:
        raise part.fault("must be a subclass of battleship.agents.PPO, DQN or Distill.")
    known = {field.name for field in fields(METHODS[method])} - {"name", "own"}
    own = {key: value for key, value in agent.items() if key not in known}
    settings = {key: value for key, value in agent.items() if key in known}
    return compose_data("train", [f"agent={method}"])["agent"] | settings | {"own": own}


def _checked(config: TrainConfig, parts: Mapping[str, Part]) -> TrainConfig:
    """The config with the hashes of what the user brought, once the options are seen to fit."""
    parts["network"].keywords(1, rules=None, view_shape=None)
    parts["agent"].keywords(1, rules=None)
    if not isinstance(parts["network"].target, type) and hasattr(
        parts["network"].target, "forward"
    ):
        raise parts["network"].fault("is an instance. Pass the class, and its options by name.")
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


def _finish(config: TrainConfig, parts: Mapping[str, Part], given: Given, resume: bool) -> Order:
    objects = [given.objects[kind] for kind in KINDS if kind in given.objects]
    named = [choice for kind, choice in config.choices.items() if kind not in given.objects]
    code = given.code + Code.of([*objects, *([] if resume else own_names(named))])
    teacher: PlayerLike = None
    if isinstance(config.agent, DistillConfig):
        teacher = find_player(given.objects.get(TEACHER, config.agent.teacher), code=code)
    return Order(_checked(config, parts), parts, code, teacher, resume)


def order_from_data(data: Mapping[str, Any], given: Given = Given()) -> Order:
    """A new run of a composed config. The parts that it names are the user's to run."""
    data = {key: _named_by_target(value) for key, value in data.items()}
    given = replace(given, code=given.code + Code.of(data.pop("code", None)))
    if data.pop("resume", None):
        raise BattleshipError("Give resume= on the command line, without a config of your own.")
    own = [kind for kind in PARTS if isinstance(data.get(kind), dict) and is_own_choice(data[kind])]
    data |= {
        kind: _without_inherited(kind, data[kind], given) for kind in own if kind in DEFAULT_FILES
    }
    if "agent" in own:
        data["agent"] = _with_own_agent(data["agent"], given)
    config = parse(TrainConfig, data)
    with rare_collections():  # this loads torch
        parts = {kind: _part(kind, choice, given) for kind, choice in config.choices.items()}
    return _finish(config, parts, given, resume=False)


def _resumed(typed: dict[str, str], given: Given) -> Order:
    stored = read_config(unquote(typed.pop("resume")))
    sources = split_list(typed.pop("code", "[]"))
    # A part or a teacher may be named again, as it was at the start.
    for kind, choice in stored.choices.items():
        if kind in typed and is_own_choice(choice):
            name = unquote(typed[kind])
            if name.rpartition(":")[2] == choice["name"].rpartition(":")[2]:
                sources += [] if kind in given.objects else [name]
                del typed[kind]
    teacher = getattr(stored.agent, "teacher", "")
    if _runs_code(teacher) and unquote(typed.pop(TEACHER, "")) != teacher:
        raise BattleshipError(f"This run's teacher runs code. Name it again: {TEACHER}={teacher}")
    if fixed := [key for key in typed if key not in RESUME_KEYS]:
        raise BattleshipError(
            f"A resumed run keeps its config, so {fixed[0]} cannot be set. "
            "To change it, start a new run with init=<checkpoint>."
        )
    changes = compose_data("train", [f"{key}={value}" for key, value in typed.items()])
    config = parse(TrainConfig, asdict(stored) | {key: changes[key] for key in typed})
    given = replace(given, code=given.code + Code.of(sources))
    objects = Code.of([given.objects[kind] for kind in KINDS if kind in given.objects])
    try:
        parts, warnings = stored_parts(config.choices, config.sources, objects + given.code)
    except BattleshipError as error:
        raise BattleshipError(f"{config.out}: {error}") from error.__cause__
    order = _finish(config, parts, given, resume=True)
    for key in {"maps", "placer"} - parts.keys():
        if order.config.sources.get(key) != config.sources.get(key):
            warnings.append(f"{getattr(config, key)} has changed since the run began.")
    warn(*warnings)
    return order


def order_from_overrides(
    overrides: Sequence[str],
    lookup: Lookup = PLAIN,
    given: Given = Given(),
) -> Order:
    """The run that these overrides ask for: a new one, or with `resume=` one to go on with."""
    protected = protect(overrides, TEXT_KEYS, ["code"])
    typed = dict(override.lstrip("+").partition("=")[::2] for override in overrides)
    if typed.get("resume", "null") != "null":
        return _resumed(typed, given)
    return order_from_data(compose_data("train", protected, lookup), given)


def order_in(folder: os.PathLike[str], order: Order) -> Order:
    """The order for one job of many: into `folder`, and going on from whatever is there."""
    config = replace(order.config, out=os.fspath(folder))
    return replace(order, config=config, resume=Path(folder, CONFIG).exists())
