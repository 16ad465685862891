"""`battleship fit`: fit a placer to map files."""

from dataclasses import dataclass

from battleship.arena.mapsets import find_map_files
from battleship.cli.config import load_config
from battleship.cli.placers import PlacerOutput, save_and_show
from battleship.game.dealing import to_grids
from battleship.game.habits import fit_weights
from battleship.game.mapfile import load_maps
from battleship.support.errors import BattleshipError

HELP = """
usage: battleship fit maps=FILE out=PLACER [key=value ...]

Fit a placer that deals like the maps in a file. It keeps only the habits that chance
cannot explain, so a few maps give a placer close to uniform.

  maps=PATH       a map file, a folder, a pattern or a list
  out=PLACER      a JSON file; its picture goes beside it. overwrite=true replaces them
  env=contest     the rules of the maps

examples:
  battleship fit maps=friend.json out=friend-placer.json
  battleship evaluate players=[champion,champion@friend-placer.json] placer=friend-placer.json
"""


@dataclass(frozen=True)
class FitConfig(PlacerOutput):
    maps: list[str]


def run(overrides: list[str]) -> None:
    config = load_config("fit", FitConfig, overrides, ["out"], ["maps"])
    if not config.maps:
        raise BattleshipError("Say which maps to fit, such as maps=friend.json.")
    files, sources = config.files(), find_map_files(config.maps)
    if any(file.resolve() == source.resolve() for file in files for source in sources):
        raise BattleshipError(f"out={config.out} would replace the maps. Choose another name.")
    boards = [board for source in sources for board in load_maps(source, config.env)]
    placer = fit_weights(to_grids(boards), config.env, files[0].as_posix())
    save_and_show(placer, f"fitted to {len(boards):,} maps", *files)
