"""Composing a command's config with Hydra, from configs/ and from the user's own folders."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from battleship import configs
from battleship.agents.parts import BUILT_IN
from battleship.api.overrides import quote, unquote
from battleship.api.yaml_files import YamlFiles, option_for
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.files import user_path
from battleship.support.parts import FORMS

CONFIG_FOLDER = Path(configs.__file__).resolve().parent
GROUPS = tuple(sorted({file.parent.name for file in CONFIG_FOLDER.glob("*/*.yaml")}))
PARTS = ("network", "obs", "reward", "agent")


@dataclass(frozen=True)
class Lookup:
    """Where else configs are looked for: Hydra's --config-dir, --config-path and --config-name."""

    folder: str | os.PathLike[str] | None = None
    name: str | None = None
    first: bool = False  # the folder's files win over ours


PLAIN = Lookup()


@contextmanager
def hydra_session(
    overrides: Sequence[str], lookup: Lookup = PLAIN, files: type[FileConfigSource] = YamlFiles
) -> Iterator[ConfigLoaderImpl]:
    """A loader whose complaints are worded for the user. A Hydra app around us is left alone."""
    path = create_config_search_path(str(CONFIG_FOLDER))
    if lookup.folder is not None:
        if not (folder := user_path(lookup.folder).absolute()).is_dir():
            raise BattleshipError(f"There is no config folder {lookup.folder}.")
        anchor = SearchPathQuery(provider="main" if lookup.first else "schema")
        path.prepend("command-line", f"file://{folder}", anchor)
    sources, base = SourcesRegistry.instance().types, version.VersionBase.instance()
    before = sources["file"], base.version_base
    sources["file"] = files
    version.setbase("1.3")
    try:
        yield ConfigLoaderImpl(path)
    except BattleshipError:
        raise
    except MissingConfigException as error:
        raise _missing(error, overrides) from None
    except OverrideParseException as error:
        override = str(error.override).lstrip("+")
        raise BattleshipError(f"Cannot read '{override}'. Put its value in quotes.") from None
    except (HydraException, OmegaConfBaseException) as error:
        raise BattleshipError(str(error).strip().splitlines()[0].replace("++", "")) from None
    except (ValueError, AssertionError):  # how Hydra meets env=1, or a list of options
        typed = " ".join(overrides)
        raise BattleshipError(f"Cannot compose '{typed}': a group takes one name.") from None
    finally:
        sources["file"], base.version_base = before


def _missing(error: MissingConfigException, overrides: Sequence[str]) -> BattleshipError:
    wanted = str(error.missing_cfg_file)
    for group, _, option in (item.lstrip("+").partition("=") for item in overrides):
        if group in GROUPS and "/" in option and wanted.endswith(option.lstrip("./")):
            return BattleshipError(f"{group}={option}: there is no such file.")
    group, _, option = wanted.rpartition("/")
    if not group:
        return BattleshipError(f"There is no config {option}. Name its folder with --config-dir.")
    return unknown(group, option, [*(error.options or ()), *FORMS * (group in PARTS)])


def _translate(override: str, groups: Sequence[str]) -> list[str]:
    key, _, value = override.partition("=")
    if (group := key.lstrip("+")) not in groups:
        # `++` lets a typo through, so that the schema can name the nearest real key.
        return [
            override if key.startswith("~") or group.startswith("hydra") else f"++{group}={value}"
        ]
    value = unquote(value)
    fileless = (
        value in BUILT_IN.get(group, ()) and not (CONFIG_FOLDER / group / f"{value}.yaml").exists()
    )
    if group in PARTS and (":" in value or value.endswith(".py") or fileless):
        return [
            f"{group}={option_for(CONFIG_FOLDER / 'own.yaml')}",
            f"++{group}.name={quote(value)}",
        ]
    if group in GROUPS and (value.endswith((".yaml", ".yml")) or "/" in value):
        for file in (user_path(value), user_path(f"{value}.yaml")):
            if os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
                return [f"{group}={option_for(file)}"]
    if override == "experiment=null":  # the default, which Hydra has no way to choose
        return []
    return [f"{group}={value}" if group in GROUPS else override]


def translate(overrides: Sequence[str], loader: ConfigLoaderImpl) -> list[str]:
    """Our forms in Hydra's own: a part's name or a file's path for a group, and keys without +."""
    groups = [*GROUPS, *loader.list_groups("")]
    last = {item.partition("=")[0].lstrip("+"): item for item in overrides}
    kept = [item for item in overrides if last.get(item.partition("=")[0], item) == item]
    return [each for override in kept for each in _translate(override, groups)]


def compose(command: str, overrides: Sequence[str], lookup: Lookup = PLAIN) -> DictConfig:
    """Compose `configs/<command>.yaml` or the user's primary config, with its `hydra` node."""
    with hydra_session(overrides, lookup) as loader, warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        translated, name = translate(overrides, loader), lookup.name or command
        config = loader.load_configuration(name, translated, RunMode.RUN, from_shell=False)
    for message in (str(warning.message) for warning in said):
        if "is not available" in message:
            raise BattleshipError(
                f"hydra.searchpath has no folder {message.split('path=')[-1][:-18]}"
            )
        warn(" ".join(message.split()))
    return config


def as_data(config: DictConfig) -> dict[str, Any]:
    """A composed config as plain dicts and lists, without Hydra's own node."""
    with hydra_session(()):
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        with open_dict(job):
            return OmegaConf.to_container(job, resolve=True)  # type: ignore[return-value]


def compose_data(command: str, overrides: Sequence[str], lookup: Lookup = PLAIN) -> dict[str, Any]:
    """Compose a command's config into plain data. What a user's primary config omits is ours."""
    data = as_data(compose(command, overrides, lookup))
    if lookup.name or lookup.first:
        for key, ours in as_data(compose(command, [])).items():
            given = data.setdefault(key, ours)
            partial = isinstance(ours, dict) and isinstance(given, dict)
            if partial and not {"name", "_target_"} & given.keys():
                data[key] = ours | given
    return data
