"""All that touches Hydra's plugins and global state. A Hydra app around us is left as it was."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf

from battleship.compose.help import CONFIG_FOLDER
from battleship.compose.yaml_files import read_yaml
from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import user_path
from battleship.support.schema import flatten

PARTS = ("network", "obs", "reward", "agent")


# A file's `when:` block holds defaults that follow from other choices, under these conditions.
CONDITIONS = {
    "no_value": "these rules have no value",
    "other_odds": "the maps don't follow the rules' odds",
    "luck": "the luck is left in",
    "no_potential": "no potential is paid",
    "no_mask": "POPGym allows no mask",
    "memory": "the network has a memory",
}


@dataclass(frozen=True)
class Lookup:
    """Where else configs are looked for, and what has been found out about the run so far."""

    folder: str | os.PathLike[str] | None = None  # Hydra's --config-dir or --config-path
    name: str | None = None  # its --config-name
    first: bool = False  # the folder's files win over ours
    conditions: frozenset[str] = frozenset()  # those of CONDITIONS that hold
    algorithm: str | None = None  # the file in configs/agent that a user's subclass starts from

    @property
    def folders(self) -> list[str | os.PathLike[str]]:
        if self.folder is None:
            return [CONFIG_FOLDER]
        return [self.folder, CONFIG_FOLDER] if self.first else [CONFIG_FOLDER, self.folder]


@dataclass
class Session:
    """Hydra, started on some folders. It notes what the files that it reads hold."""

    folders: Sequence[str | os.PathLike[str]]
    lookup: Lookup
    files: dict[str, Path] = field(default_factory=dict)  # single files, by `group/option`
    written: dict[str, Any] = field(default_factory=dict)  # the user's own values, by dotted key
    followed: dict[str, tuple[str, Any]] = field(default_factory=dict)  # a condition and its value

    @property
    def loader(self) -> ConfigLoader:
        return GlobalHydra.instance().config_loader()

    def show_info(self, what: str, config_name: str, overrides: list[str]) -> None:
        """Print what `--info` does."""
        GlobalHydra.instance().hydra.show_info(what, config_name, overrides)  # type: ignore[union-attr]


_sessions: list[Session] = []


def _address(folder: str | os.PathLike[str]) -> str:
    """An entry of the search path, with our source in place of Hydra's for a plain folder."""
    if "://" in (name := os.fspath(folder).removeprefix("file://")):
        return name
    if not os.path.isdir(user_path(name)):  # noqa: PTH112 - Path.is_dir raises on a long name
        raise BattleshipError(f"There is no config folder {name}.")
    return f"{YamlFiles.scheme()}://{user_path(name).absolute()}"


class Folders(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in reversed(_sessions[-1].folders if _sessions else ()):
            search_path.prepend("battleship", _address(folder))


class YamlFiles(ConfigSource):
    """A folder of configs. Hydra's own source takes only UTF-8, and names no line in its errors."""

    @staticmethod
    def scheme() -> str:
        return "yaml"

    def _file(self, config_path: str) -> Path:
        name = config_path.removesuffix(".yaml").removesuffix(".yml")
        short = Path(self.path, f"{name}.yml")
        usual = short if os.path.isfile(short) else short.with_suffix(".yaml")  # noqa: PTH113
        return _sessions[-1].files.get(name, usual)

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return os.path.isdir(Path(self.path, config_path))  # noqa: PTH112

    def is_config(self, config_path: str) -> bool:
        return os.path.isfile(self._file(config_path))  # noqa: PTH113

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        entries = Path(self.path, config_path).iterdir()
        if results_filter == ObjectType.GROUP:
            return [entry.name for entry in entries if entry.is_dir()]
        return [entry.stem for entry in entries if entry.suffix in (".yaml", ".yml")]

    def load_config(self, config_path: str) -> ConfigResult:
        session, group = _sessions[-1], config_path.rpartition("/")[0]
        text, config = read_yaml(file := self._file(config_path))
        try:
            header = self._get_header_dict(text)
        except ValueError as error:
            raise BattleshipError(f"{file}, line 1: {error}.") from None
        if config_path.startswith("experiment/"):
            header["package"] = header["package"] or "_global_"
        package = (header["package"] or group).replace("_global_", "").strip(".")
        prefix = f"{package}." if package else ""
        config = _with_what_follows(config, file, prefix)
        if not file.is_relative_to(CONFIG_FOLDER):
            content: Any = OmegaConf.to_container(config)
            _refuse_lists_of_choices(content, file)
            session.written |= flatten(content, prefix)
        names_a_class = group == "agent" and file.parent != CONFIG_FOLDER / "agent"
        if names_a_class and session.lookup.algorithm and "defaults" not in config:
            config.defaults = [session.lookup.algorithm, "_self_"]
        if "searchpath" in (config.get("hydra") or ()):
            config.hydra.searchpath = [_address(entry) for entry in config.hydra.searchpath]
        return ConfigResult(self.provider, self.full_path(), config, header)


def _with_what_follows(config: DictConfig, file: Path, prefix: str) -> DictConfig:
    """Merge those of a file's `when:` blocks that hold into the file itself, in their order.

    So whatever comes later, and above all what is typed, wins over them as over any default.
    """
    session, blocks = _sessions[-1], config.pop("when", {})
    if not isinstance(blocks, Mapping) or not all(isinstance(b, Mapping) for b in blocks.values()):
        raise BattleshipError(f"{file}: when takes conditions, each with the keys that it sets.")
    for condition, block in blocks.items():
        if condition not in CONDITIONS:
            raise BattleshipError(f"{file}: {unknown('condition', condition, CONDITIONS)}")
        if condition in session.lookup.conditions:
            config.merge_with(block)
            for key, value in flatten(block, prefix):
                session.followed[key] = (condition, value)
    return config


def _refuse_lists_of_choices(content: dict[str, Any], file: Path) -> None:
    """Hydra would keep the last of a list, in silence."""
    for entry in content.get("defaults") or ():
        for group, option in entry.items() if isinstance(entry, dict) else ():
            name = group.split()[-1].strip("/")
            if isinstance(option, list) and name in (*PARTS, "env"):
                raise BattleshipError(f"{file}: {name} takes one name here, not {option}.")


@contextmanager
def hydra_session(folders: Sequence[str | os.PathLike[str]], lookup: Lookup) -> Iterator[Session]:
    """While this lasts, `hydra.compose` looks in `folders`, in their order."""
    for plugin in (Folders, YamlFiles):
        Plugins.instance().register(plugin)
    current, version = GlobalHydra.instance(), VersionBase.instance()
    before = current.hydra, version.version_base
    current.clear()
    _sessions.append(session := Session(folders, lookup))
    try:
        initialize_config_dir(str(CONFIG_FOLDER), "battleship", version_base="1.3")
        yield session
    finally:
        _sessions.pop()
        current.hydra, version.version_base = before


@contextmanager
def hydra_resolver(config: DictConfig) -> Iterator[None]:
    """While this lasts, `${hydra:KEY}` reads `config`."""
    current = HydraConfig.instance()
    before, current.cfg = current.cfg, config  # type: ignore[assignment]
    try:
        yield
    finally:
        current.cfg = before
