"""`battleship maps`: generate a seeded map file."""

import os
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from battleship.cli.config import load_config
from battleship.game.dealing import generate_maps
from battleship.game.mapfile import MAX_BYTES, save_maps
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path

HELP = """
usage: battleship maps out=FILE [key=value ...]

Generate a map file in the contest's format. The same seed gives the same file.

  out=FILE        where to write; an existing file is kept unless overwrite=true
  count=1000      how many maps
  seed=0
  env=contest     the rules; change single ones with env.width=8, env.fleet=[4,3,2] and so on

examples:
  battleship maps count=1000 seed=11 out=fresh.json
  battleship maps env.placement=uniform env.touching=false out=apart.json
"""


@dataclass(frozen=True)
class MapsConfig:
    env: Rules
    count: Annotated[int, Field(ge=1)]
    seed: int
    out: str | None
    overwrite: bool


def run(overrides: list[str]) -> None:
    config = load_config("maps", MapsConfig, overrides, texts=["out"])
    if not config.out:
        raise BattleshipError("Say where to write the maps, such as out=maps.json.")
    most = MAX_BYTES // (12 * config.env.cells + 100)  # a cell of water takes 12 bytes
    if config.count > most:
        raise BattleshipError(f"count: a map file holds at most {most:,} maps of this size.")
    path = user_path(config.out)
    if os.path.lexists(path) and not config.overwrite:
        raise BattleshipError(f"{path} exists. Choose another name, or pass overwrite=true.")
    save_maps(path, generate_maps(config.count, config.seed, config.env))
    print(f"Wrote {config.count:,} maps to {path}")
