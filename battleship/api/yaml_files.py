"""Hydra's source of config files, made to read users' YAML however it was saved."""

import json
import os
from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from battleship.support.errors import BattleshipError

_BY_PATH = "file-"


def option_for(file: Path) -> str:
    """A group option that stands for a file anywhere, in letters that Hydra's grammar takes."""
    return _BY_PATH + os.fsencode(file.absolute()).hex()


def read_yaml(file: Path) -> tuple[str, DictConfig]:
    """A file's text and its keys. An error names the file, the line and the cause."""
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
        config = OmegaConf.create(text)
    except OSError as error:
        raise BattleshipError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BattleshipError(f"{file}, line {line}: not UTF-8. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tab = "\t" in "".join(text.splitlines()[line : line + 1])
        cause = "it has a tab; YAML takes only spaces" if tab else error.problem
        raise BattleshipError(f"{file}, line {line + 1}: {cause}.") from None
    except (yaml.YAMLError, OmegaConfBaseException, AssertionError) as error:
        raise BattleshipError(f"{file}: {str(error).partition(chr(10))[0] or 'no keys'}.") from None
    if not isinstance(config, DictConfig):
        raise BattleshipError(f"{file}, line 1: expected keys with values, not a list.")
    return text, config


class YamlFiles(FileConfigSource):
    """An experiment sets keys at the top level, whether or not it says `@package _global_`."""

    def _file(self, config_path: str) -> Path:
        option = config_path.rpartition("/")[2].removesuffix(".yaml")
        if option.startswith(_BY_PATH) and set(option[len(_BY_PATH) :]) <= set("0123456789abcdef"):
            return Path(os.fsdecode(bytes.fromhex(option.removeprefix(_BY_PATH))))
        return Path(os.path.realpath(Path(self.path, self._normalize_file_name(config_path))))

    def is_config(self, config_path: str) -> bool:
        return os.path.isfile(self._file(config_path))  # noqa: PTH113 - never raises

    def load_config(self, config_path: str) -> ConfigResult:
        text, config = read_yaml(self._file(config_path))
        try:
            header = self._get_header_dict(text)
        except ValueError as error:
            raise BattleshipError(f"{self._file(config_path)}, line 1: {error}.") from None
        if config_path.startswith("experiment/"):
            header["package"] = header["package"] or "_global_"
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)
