"""Reading a user's YAML file, however it was saved."""

import json
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from battleship.support.errors import BattleshipError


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
    except RecursionError:
        raise BattleshipError(f"{file}: its lists or keys are nested too deeply.") from None
    except (yaml.YAMLError, OmegaConfBaseException, AssertionError) as error:
        raise BattleshipError(f"{file}: {str(error).partition(chr(10))[0] or 'no keys'}.") from None
    if not isinstance(config, DictConfig):
        raise BattleshipError(f"{file}, line 1: expected keys with values, not a list.")
    return text, config


def read_keys(file: Path) -> Any:
    """A file's keys, as plain data."""
    return OmegaConf.to_container(read_yaml(file)[1])
