"""`battleship fit`: fit a placer to map files."""

from dataclasses import dataclass

from battleship.arena.mapsets import find_map_files
from battleship.commands.placers import PlacerOutput, save_with_picture
from battleship.compose.flags import load_config
from battleship.game.dealing import WATER, in_contact, to_grids
from battleship.game.habits import fit_weights
from battleship.game.mapfile import load_maps
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.seeds import random_state
from battleship.support.tables import Table

SHOWN = 20_000  # maps behind the picture, for a fleet of five


@dataclass(frozen=True)
class FitConfig(PlacerOutput):
    maps: list[str]


def run(overrides: list[str]) -> None:
    config = load_config("fit", FitConfig, overrides)
    if not config.maps:
        raise BattleshipError("Say which maps to fit, such as maps=friend.json.")
    rules, sources = config.env, find_map_files(config.maps)
    with config.claimed_files() as files:
        if any(file.resolve() == source.resolve() for file in files for source in sources):
            raise BattleshipError(f"out={config.out} would replace the maps. Choose another name.")
        boards = [board for source in sources for board in load_maps(source, rules)]
        placer = fit_weights(to_grids(boards), rules, files[0].as_posix())
        dealt = placer.deal(SHOWN * 25 // max(len(rules.fleet), 5) ** 2, random_state("picture"))
        save_with_picture(placer, dealt, f"fitted to {len(boards):,} maps", *files)
    say("The share of its fleets that cover each cell, in percent:")
    shares = (dealt != WATER).mean(axis=0).reshape(rules.height, rules.width)
    rows = [[str(y), *(f"{100 * share:.0f}" for share in row)] for y, row in enumerate(shares)]
    Table(["y\\x", *map(str, range(rules.width))], rows[::-1]).show()
    say(f"Ships touch in {in_contact(dealt, rules).mean():.0%} of them.")
