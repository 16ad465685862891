"""From a command's words, Hydra's flags among them, to a typed config."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn, TypeVar

from omegaconf import OmegaConf

from battleship.compose.composing import Composed, Lookup, compose, compose_data, for_hydra
from battleship.compose.overrides import read_overrides
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse

T = TypeVar("T")

INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


class Shown(Exception):
    """A flag such as --cfg has been answered, and the command has nothing more to do."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BattleshipError(f"{message[0].upper()}{message[1:]}. See --help.")


def read_flags(words: Sequence[str]) -> Namespace:
    """The flags of any Hydra app, the other words as `overrides`, and their `lookup`."""
    parser = _Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=INFO)
    for names in ("--multirun -m", "--run -r", "--resolve"):
        parser.add_argument(*names.split(), action="store_true")
    for names in ("--package -p", "--config-path -cp", "--config-dir -cd", "--config-name -cn"):
        parser.add_argument(*names.split())
    flags = parser.parse_intermixed_args(words)
    first = bool(flags.config_path)
    flags.lookup = Lookup(flags.config_path or flags.config_dir, flags.config_name, first)
    return flags


def answer_flags(
    command: str, flags: Namespace, composer: Callable[..., Composed] | None = None
) -> None:
    """Print what --cfg or --info asks for, and then raise `Shown`."""
    if not (flags.cfg or flags.info):
        return
    if flags.info:
        words, values = read_overrides(command, flags.overrides)
        with for_hydra(words, values, flags.lookup) as (session, overrides, _):
            session.show_info(flags.info, flags.lookup.name or command, overrides)
        raise Shown
    composed = (composer or partial(compose, command))(flags.overrides, flags.lookup)
    job = [str(key) for key in composed.config if key != "hydra"]
    keys = {"job": job, "hydra": ["hydra"], "all": ["hydra", *job]}[flags.cfg]
    shown = OmegaConf.masked_copy(composed.config, keys)
    if flags.resolve:
        shown = OmegaConf.create({key: composed.get(key) for key in keys})
    if flags.package not in (None, "_global_"):
        shown = OmegaConf.select(shown, flags.package, default=f"There is no {flags.package}.")
    print(OmegaConf.to_yaml(shown).rstrip() if OmegaConf.is_config(shown) else shown)
    raise Shown


def load_config(name: str, schema: type[T], overrides: Sequence[str]) -> T:
    """Compose `configs/<name>.yaml` with the words typed, and check it against `schema`."""
    if (flags := read_flags(overrides)).multirun:
        raise BattleshipError("Only train takes -m. See --help.")
    answer_flags(name, flags)
    return parse(schema, compose_data(name, flags.overrides, flags.lookup))
