"""Composing a command's config with Hydra, from configs/ and from the user's own folders."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import hydra
import numpy as np
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from battleship.agents.parts import BUILT_IN
from battleship.compose.hydra_session import (
    CONFIG_FOLDER,
    PARTS,
    Lookup,
    Session,
    hydra_resolver,
    hydra_session,
)
from battleship.compose.overrides import GROUPS, Overrides, exists, key_of, read_overrides
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.files import user_path
from battleship.support.importing import FORMS, reference
from battleship.support.workers import NEEDS_RAY

MANY_ENVS = ("train", "evaluate", "report")  # the commands that take env=[A,B]
UNUSED = ("job.chdir", "sweep.subdir", "callbacks", "verbose", "sweeper.max_batch_size")


PLAIN = Lookup()


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints into one line."""
    try:
        yield
    except BattleshipError:
        raise
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if not group:
            hint = "Name its folder with --config-dir."
            raise BattleshipError(f"There is no config {option}. {hint}") from None
        if (group, option) == ("hydra/launcher", "ray"):
            raise BattleshipError(f"hydra/launcher=ray {NEEDS_RAY}") from None
        raise unknown(
            group, option, [*(error.options or ()), *(FORMS if group in PARTS else ())]
        ) from None
    except OverrideParseException as error:
        override = str(error.override).lstrip("+")
        raise BattleshipError(f"Cannot read '{override}'. Put its value in quotes.") from None
    except RecursionError:
        raise BattleshipError("A config's lists or keys are nested too deeply.") from None
    except (HydraException, OmegaConfBaseException, ValueError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0] or str(error.__cause__).partition("\n")[0]
        raise BattleshipError(cause.replace("++", "")) from None


@dataclass(frozen=True)
class Composed:
    """A command's config, with Hydra's own node and its interpolations still in it."""

    command: str
    lookup: Lookup
    config: DictConfig
    objects: Mapping[str, Any]  # values that no config can hold
    typed: Collection[str]  # the dotted keys that were typed, or passed from Python
    session: Session  # what the files held

    @property
    def ours_alone(self) -> Lookup:
        """The lookup that gives the kit's own defaults for a run like this one."""
        return Lookup(conditions=self.lookup.conditions)

    @property
    def asks_for_a_sweep(self) -> bool:
        """Whether a file or an override has set `hydra.mode` to MULTIRUN."""
        return self.get("hydra.mode") == RunMode.MULTIRUN

    def get(self, key: str, missing: Any = None) -> Any:
        """One value, as plain data."""
        with one_line_errors(), hydra_resolver(self.config):
            node = OmegaConf.select(self.config, key, default=missing)
            return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node

    def set(self, key: str, value: Any) -> None:
        """Change one value, for the interpolations that refer to it too."""
        OmegaConf.update(self.config, key, value, merge=False, force_add=True)

    def data(self) -> dict[str, Any]:
        """The command's keys, as plain data. What a user's primary config omits is ours."""
        data = {str(key): self.get(str(key), "???") for key in self.config if key != "hydra"}
        if self.lookup.name or self.lookup.first:
            algorithm = self.lookup.algorithm
            chosen = [f"agent={algorithm}"] if algorithm else []
            for key, ours in compose(self.command, chosen, self.ours_alone).data().items():
                given = data.setdefault(key, ours)
                if not (isinstance(ours, dict) and isinstance(given, dict)):
                    continue
                if (key == "agent" and algorithm) or not {"name", "_target_"} & given.keys():
                    data[key] = ours | given
        for key, value in self.objects.items():
            group, _, name = key.rpartition(".")
            (data[group] if group else data)[name] = value
        return data

    def apply_hydra_settings(self, *unused: str) -> None:
        """Set `hydra.job.env_set` in this process, and name the settings that have no effect."""
        os.environ.update(self.get("hydra.job.env_set"))
        for key in (*UNUSED, *unused):
            if self.get(f"hydra.{key}") not in (None, False, "", {}, RunMode.RUN):
                warn(f"hydra.{key} has no effect here. See docs/configs.md.")


def _choose(group: str, option: Any, session: Session, values: dict[str, Any]) -> str:
    """The option that Hydra is to take for a group. A part with no file is named in `values`."""
    if isinstance(option, list | tuple) and group == "experiment":  # each adds to those before
        return f"[{','.join(_choose(group, each, session, values) for each in option)}]"
    if not isinstance(option, str) and not (group in PARTS and callable(option)):
        raise BattleshipError(f"{group} takes one name here, not {option!r:.60}.")
    if group in PARTS and (
        callable(option)
        or reference(option)
        or (option in BUILT_IN[group] and not (CONFIG_FOLDER / group / f"{option}.yaml").exists())
    ):
        session.files[f"{group}/own"], values[f"{group}.name"] = CONFIG_FOLDER / "own.yaml", option
        return "own"
    if option.endswith((".yaml", ".yml")) or "/" in option:
        for file in (user_path(option), user_path(f"{option}.yaml"), user_path(f"{option}.yml")):
            if os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
                name = f"file{len(session.files)}"
                session.files[f"{group}/{name}"] = file.absolute()
                return name
        subgroup, _, name = f"{group}/{option}".removesuffix(".yaml").rpartition("/")
        if name not in session.loader.get_group_options(subgroup):
            raise BattleshipError(f"{group}={option}: there is no such file.")
    return option if "," in option else repr(option)  # Hydra explains that commas need -m


@contextmanager
def for_hydra(
    words: Sequence[str], values: Mapping[str, Any], lookup: Lookup
) -> Iterator[tuple[Session, list[str], dict[str, Any]]]:
    """Start Hydra. Gives it, the overrides that it is to apply, and the values that are left."""
    values = dict(values)
    folders = [*lookup.folders, *(values.pop("hydra.searchpath", None) or ())]
    with one_line_errors(), hydra_session(folders, lookup) as session:
        groups, overrides = session.loader.list_groups(""), []
        for word in words:
            # `++` lets a typo through, so that the schema can name the nearest real key.
            as_typed = key_of(word).startswith(("~", "hydra")) or key_of(word) in groups
            overrides.append(word if as_typed else f"++{word.lstrip('+')}")
        for key, value in list(values.items()):
            ours = key in GROUPS or key.startswith("hydra/")
            chooses = ours or (key in groups and value in session.loader.get_group_options(key))
            if chooses and values.pop(key) is not None:
                overrides.append(f"{key}={_choose(key, value, session, values)}")
        yield session, overrides, values


def _for_config(value: Any, interpolated: Collection[Any] = ()) -> Any:
    """Plain data as OmegaConf takes it. Text stays as it is, but for `${KEY...}` of those keys."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | PurePath):
        keys = () if exists(str(value)) else interpolated
        unless = "".join(f"(?!{re.escape(str(key))}[.:}}])" for key in keys)
        return re.sub(r"(\\*)\$\{" + unless, r"\1\1\\${", str(value))
    if isinstance(value, Mapping):
        return {name: _for_config(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_for_config(item) for item in value]
    if value is None or isinstance(value, bool | int | float):
        return value
    raise TypeError(
        f"takes numbers, text, and lists and dicts of them, not a {type(value).__name__}"
    )


def compose(
    command: str,
    overrides: Overrides = None,
    lookup: Lookup = PLAIN,
    keywords: Mapping[str, Any] | None = None,
) -> Composed:
    """Compose `configs/<command>.yaml`, or the user's primary config. See `read_overrides`."""
    words, values = read_overrides(command, overrides, keywords)
    if isinstance(envs := values.get("env"), list | tuple) and envs and command in MANY_ENVS:
        del values["env"]
        first, *others = (compose(command, words, lookup, {"env": env} | values) for env in envs)
        if others:
            first.set("more_envs", [other.get("env") for other in others])
        return first
    with for_hydra(words, values, lookup) as (session, overrides, values):
        config = hydra.compose(lookup.name or command, overrides, return_hydra_config=True)
        objects = {}
        for key, value in values.items():
            try:
                OmegaConf.update(config, key, _for_config(value, ["now", *config]), force_add=True)
            except TypeError as error:
                if key.partition(".")[2] not in ("", "name", "teacher"):
                    raise BattleshipError(f"{key} {error}.") from None
                objects[key] = value
    return Composed(command, lookup, config, objects, [*map(key_of, words), *values], session)


def compose_data(
    command: str, overrides: Overrides = None, lookup: Lookup = PLAIN, /, **keywords: Any
) -> dict[str, Any]:
    """A command's config as plain data. A keyword such as a class comes back as it is."""
    composed = compose(command, overrides, lookup, keywords)
    composed.apply_hydra_settings("mode", "run.dir")
    return composed.data()
