"""What `fit` and `exploit` share: saving a placer, with a picture of where it hides ships."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from battleship.game.placer import Weighted
from battleship.game.placer_file import save_placer
from battleship.game.rules import Rules
from battleship.game.spots import Grids, count_spots, cover, spots
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file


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

    @contextmanager
    def claimed_files(self) -> Iterator[tuple[Path, Path]]:
        """The same, while no other command may write them."""
        file, picture = self.files()
        marker = picture.with_name(f".{picture.stem}.lock")
        try:
            lock = FileLock(marker).acquire(timeout=0)
        except Timeout:
            raise BattleshipError(f"Another run is to write {file}. Choose another name.") from None
        with lock:
            try:
                yield self.files()  # another run may have ended just now
            finally:
                with suppress(OSError):
                    marker.unlink()


def save_with_picture(
    placer: Weighted, dealt: Grids, origin: str, file: Path, picture: Path
) -> None:
    """Write the placer, and a picture of some maps that it has `dealt`."""
    save_placer(file, placer, origin)  # first, in case we are being stopped
    from battleship.arena.plots import hiding_places  # loads matplotlib

    rules, table = placer.rules, spots(placer.rules)
    chances = count_spots(dealt, rules) / len(dealt)
    by_length = {
        f"Length {length}": cover(rules, chances * (table.kinds == kind))
        for kind, length in enumerate(table.lengths)
    }
    hiding_places({"Any ship": cover(rules, chances), **by_length}, picture)
    say(f"Wrote the placer to {file}, and its picture to {picture}")
