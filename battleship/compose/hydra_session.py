"""All that touches Hydra's plugins and global state. A Hydra app around us is left as it was."""

import os
from collections.abc import Iterator, Sequence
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

from battleship import configs
from battleship.compose.yaml_files import read_yaml
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path

CONFIG_FOLDER = Path(configs.__file__).resolve().parent


@dataclass
class Session:
    """Hydra, started on some folders."""

    folders: Sequence[str | os.PathLike[str]]
    files: dict[str, Path] = field(default_factory=dict)  # single files, by `group/option`
    written: dict[Path, Any] = field(default_factory=dict)  # what the user's files hold, once read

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
        name = config_path.removesuffix(".yaml")
        return _sessions[-1].files.get(name, Path(self.path, f"{name}.yaml"))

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
        return [entry.stem for entry in entries if entry.suffix == ".yaml"]

    def load_config(self, config_path: str) -> ConfigResult:
        text, config = read_yaml(file := self._file(config_path))
        if not file.is_relative_to(CONFIG_FOLDER):
            _sessions[-1].written[file] = OmegaConf.to_container(config)
        try:
            header = self._get_header_dict(text)
        except ValueError as error:
            raise BattleshipError(f"{file}, line 1: {error}.") from None
        if config_path.startswith("experiment/"):
            header["package"] = header["package"] or "_global_"
        if "searchpath" in (config.get("hydra") or ()):
            config.hydra.searchpath = [_address(entry) for entry in config.hydra.searchpath]
        return ConfigResult(self.provider, self.full_path(), config, header)


@contextmanager
def hydra_session(folders: Sequence[str | os.PathLike[str]]) -> Iterator[Session]:
    """While this lasts, `hydra.compose` looks in `folders`, in their order."""
    for plugin in (Folders, YamlFiles):
        Plugins.instance().register(plugin)
    current, version = GlobalHydra.instance(), VersionBase.instance()
    before = current.hydra, version.version_base
    current.clear()
    _sessions.append(session := Session(folders))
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
