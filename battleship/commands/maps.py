"""`battleship maps`: generate a seeded map file."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from battleship.compose.flags import load_config
from battleship.game.mapfile import MAX_BYTES, save_maps
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file


@dataclass(frozen=True)
class MapsConfig:
    env: Rules
    count: Annotated[int, Field(ge=1)]
    seed: int
    placer: str | None
    out: str | None
    overwrite: bool


def run(overrides: list[str]) -> None:
    config = load_config("maps", MapsConfig, overrides)
    if not config.out:
        raise BattleshipError("Say where to write the maps, such as out=maps.json.")
    most = MAX_BYTES // (12 * config.env.cells + 100)  # a cell of water takes 12 bytes
    if config.count > most:
        raise BattleshipError(f"count: a map file holds at most {most:,} maps of this size.")
    path = new_file(config.out, config.overwrite)
    save_maps(path, generate_maps(config.count, config.seed, config.env, placer=config.placer))
    print(f"Wrote {config.count:,} maps to {path}")
