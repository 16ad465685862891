"""What `fit` and `exploit` share: saving a placer, and showing where it hides ships."""

from dataclasses import dataclass
from pathlib import Path

from battleship.game.dealing import in_contact
from battleship.game.placer import Weighted
from battleship.game.placer_file import save_placer
from battleship.game.rules import Rules
from battleship.game.spots import count_spots, cover, spots
from battleship.support.console import print_table, say
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file
from battleship.support.seeds import random_state

SHOWN = 20_000  # maps behind the picture, for a fleet of five


@dataclass(frozen=True)
class PlacerOutput:
    env: Rules
    out: str | None
    overwrite: bool

    def files(self) -> tuple[Path, Path]:
        """Where the placer and its picture go."""
        if not self.out:
            raise BattleshipError("Say where to write the placer, such as out=placer.json.")
        file = new_file(self.out, self.overwrite)
        picture = file.with_name(f"{file.name.removesuffix('.json')}.png")
        return file, new_file(picture, self.overwrite)


def save_and_show(placer: Weighted, origin: str, file: Path, picture: Path) -> None:
    """Write both files, and print the share of fleets on each cell."""
    from battleship.arena.plots import hiding_places  # loads matplotlib

    save_placer(file, placer, origin)
    rules, table = placer.rules, spots(placer.rules)
    grids = placer.deal(SHOWN * 25 // max(len(rules.fleet), 5) ** 2, random_state("picture"))
    chances = count_spots(grids, rules) / len(grids)
    overall = cover(rules, chances)
    by_length = {
        f"Length {length}": cover(rules, chances * (table.kinds == kind))
        for kind, length in enumerate(table.lengths)
    }
    hiding_places({"Any ship": overall, **by_length}, picture)
    say("The share of its fleets that cover each cell, in percent:")
    rows = [[str(y), *(f"{100 * share:.0f}" for share in row)] for y, row in enumerate(overall.T)]
    print_table(["y\\x", *map(str, range(rules.width))], rows[::-1])
    say(f"Ships touch in {in_contact(grids, rules).mean():.0%} of them.")
    say(f"Wrote the placer to {file}, and its picture to {picture}")
