"""From Hydra overrides to a typed config, with paths left exactly as they were typed."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from battleship import configs
from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import user_path
from battleship.support.schema import parse

T = TypeVar("T")

CONFIG_FOLDER = Path(configs.__file__).resolve().parent
_LIST_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*(?:,|$)""")


def _exists(text: str) -> bool:
    return os.path.lexists(user_path(text))


def unquote(text: str) -> str:
    """Drop the quotes that a Hydra user would put around a path."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted and not _exists(text) else text


def split_list(text: str) -> list[str]:
    """`[a,b]` is a list, unless a file has that very name. Quotes protect commas in an item."""
    if not (text.startswith("[") and text.endswith("]")) or _exists(text):
        return [unquote(text)]
    items = ("".join(match) for match in _LIST_ITEM.findall(text[1:-1]))
    return [item for item in items if item]


def _quote(text: str) -> str:
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # or OmegaConf would interpolate it
    return QuotedString(literal, Quote.single).with_quotes()


def protect(
    overrides: Sequence[str], texts: Collection[str] = (), lists: Collection[str] = ()
) -> list[str]:
    """Quote the values of the keys in `texts`, and each item for the keys in `lists`.

    Hydra's grammar would otherwise reject `a=b/José (1)` and read `2026_01_01` as a number.
    """
    protected = []
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals and not key.startswith("~"):
            raise BattleshipError(
                f"Expected key=value, not '{override}'. Quote a value that has spaces; see --help."
            )
        name = key.lstrip("+")
        if value != "null" and name in texts:
            override = f"{key}={_quote(unquote(value))}"
        elif name in lists:
            items = [] if value == "null" else split_list(value)
            override = f"{key}=[{','.join(map(_quote, items))}]"
        protected.append(override)
    return protected


@contextmanager
def hydra_session(overrides: Sequence[str]) -> Iterator[None]:
    """Point Hydra at configs/, and word its complaints about `overrides` for the user."""
    try:
        with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
            yield
    except BattleshipError:
        raise
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        raise unknown(group or "config", option, error.options or ()) from None
    except OverrideParseException as error:
        override = str(error.override).lstrip("+")
        raise BattleshipError(f"Cannot read '{override}'. Put its value in quotes.") from None
    except (HydraException, OmegaConfBaseException) as error:
        raise BattleshipError(str(error).strip().splitlines()[0].replace("++", "")) from None
    except (ValueError, AssertionError):  # how Hydra meets env=1, or a list of options
        typed = " ".join(overrides)
        raise BattleshipError(f"Cannot compose '{typed}': a group takes one name.") from None


def compose_data(name: str, overrides: Sequence[str]) -> dict[str, Any]:
    """Compose `configs/<name>.yaml` into plain dicts and lists."""
    groups = {folder.name for folder in CONFIG_FOLDER.iterdir() if folder.is_dir()}
    # `++` lets a typo through, so that the schema can name the nearest real key.
    forced = [
        override
        if override.partition("=")[0] in groups or override.startswith(("+", "~", "hydra"))
        else f"++{override}"
        for override in overrides
        if override != "experiment=null"  # the default, which Hydra has no way to choose
    ]
    with hydra_session(overrides):
        config = compose(name, forced)
        return OmegaConf.to_container(config, resolve=True)  # type: ignore[return-value]


def load_config(
    name: str,
    schema: type[T],
    overrides: Sequence[str],
    texts: Collection[str] = (),
    lists: Collection[str] = (),
) -> T:
    """Compose `configs/<name>.yaml` with the overrides, and check it against `schema`."""
    keys = [field.name for field in fields(schema)]  # type: ignore[arg-type]
    protected = protect(overrides, texts, lists)
    for override in protected:
        key = re.split(r"[=./]", override.lstrip("+~"))[0]
        if key not in keys and key != "hydra":
            raise unknown("key", key, keys)
    return parse(schema, compose_data(name, protected))
