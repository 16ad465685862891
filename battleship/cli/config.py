"""From a command's words, Hydra's flags among them, to a typed config."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser

from battleship.api.compose import Lookup, compose_data, hydra_session, translate
from battleship.api.overrides import protect
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse

T = TypeVar("T")


class Shown(Exception):
    """A flag such as --cfg has been answered, and the command has nothing more to do."""


@dataclass(frozen=True)
class Words:
    """A command line, as Hydra's own parser reads it."""

    overrides: list[str]
    lookup: Lookup
    multirun: bool


def _refuse(message: str) -> NoReturn:
    raise BattleshipError(f"{message[0].upper()}{message[1:]}. See --help.")


def read_words(
    command: str, words: Sequence[str], texts: Collection[str] = (), lists: Collection[str] = ()
) -> Words:
    """Take Hydra's flags out of the words. --cfg and --info print, and then raise `Shown`."""
    parser = get_args_parser()
    parser.error = _refuse  # type: ignore[method-assign]
    flags = parser.parse_intermixed_args(words)
    if flags.shell_completion or flags.experimental_rerun or flags.hydra_help:
        _refuse("that flag of Hydra's is not supported")
    if flags.multirun and command != "train":
        _refuse("only train takes -m")
    lookup = Lookup(
        flags.config_path or flags.config_dir, flags.config_name, bool(flags.config_path)
    )
    if flags.cfg or flags.info:
        with hydra_session(flags.overrides, lookup) as loader:
            overrides = translate(protect(flags.overrides, texts, lists), loader)
            hydra, name = Hydra(command, loader), lookup.name or command
            if flags.cfg:
                hydra.show_cfg(name, overrides, flags.cfg, flags.package, flags.resolve)
            else:
                hydra.show_info(flags.info, name, overrides)
        raise Shown
    return Words(flags.overrides, lookup, flags.multirun)


def load_config(
    name: str,
    schema: type[T],
    overrides: Sequence[str],
    texts: Collection[str] = (),
    lists: Collection[str] = (),
) -> T:
    """Compose `configs/<name>.yaml` with the words typed, and check it against `schema`."""
    words = read_words(name, overrides, texts, lists)
    return parse(schema, compose_data(name, protect(words.overrides, texts, lists), words.lookup))
