"""Boards as text and as pictures. (0, 0) is always the bottom left."""

from collections.abc import Iterable, Mapping

from PIL import Image, ImageDraw, ImageFont

from battleship.game.rules import Result, Rules, Shot

MARKS = {Result.MISS: "o", Result.HIT: "x", Result.SINK: "#"}
CELL, MARGIN = 28, 22  # pixels
PAPER, WATER, HULL, INK, FIRE = "#ffffff", "#dcebf5", "#a9b4bd", "#1c3144", "#c8371e"


def _first_shots(rules: Rules, history: Iterable[Shot]) -> dict[int, Shot]:
    """Each fired cell's first shot: a repeat would turn a sink into a hit."""
    return {rules.cell(shot.x, shot.y): shot for shot in reversed(list(history))}


def as_text(rules: Rules, history: Iterable[Shot], ships: Mapping[int, int]) -> str:
    """Draw the shots, over the `ships` (cell to ship index) that are to be shown."""
    symbols = {cell: rules.symbols[ship] for cell, ship in ships.items()}
    for cell, shot in _first_shots(rules, history).items():
        symbols[cell] = MARKS[shot.result] + ("" if shot.sunk is None else str(shot.sunk))
    pad = 1 + max(map(len, [str(rules.width - 1), *symbols.values()]))
    lines = [
        f"{y:>2}"
        + "".join(symbols.get(rules.cell(x, y), ".").rjust(pad) for x in range(rules.width))
        for y in reversed(range(rules.height))
    ]
    return "\n".join([*lines, "  " + "".join(str(x).rjust(pad) for x in range(rules.width))])


def as_image(rules: Rules, history: Iterable[Shot], ships: Mapping[int, int]) -> Image.Image:
    """The same as a picture: a dot for a miss, a cross for a hit, a filled cell for a sink.

    Where a result named a ship, its index in the fleet stands in the cell's corner.
    """
    image = Image.new("RGB", (rules.width * CELL + MARGIN, rules.height * CELL + MARGIN), PAPER)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    shots = _first_shots(rules, history)
    for cell in range(rules.cells):
        y, x = divmod(cell, rules.width)
        u, v = MARGIN + (x + 0.5) * CELL, (rules.height - y - 0.5) * CELL
        shot = shots.get(cell)
        mark = shot.result if shot else None
        fill = FIRE if mark is Result.SINK else HULL if cell in ships else WATER
        pen.rectangle((u - 13, v - 13, u + 12, v + 12), fill)
        if mark is Result.MISS:
            pen.ellipse((u - 3, v - 3, u + 3, v + 3), INK)
        elif mark is not None:
            ink = PAPER if mark is Result.SINK else FIRE
            for slope in (-7, 7):
                pen.line((u - 7, v - slope, u + 7, v + slope), ink, 4)
            if shot and shot.sunk is not None:
                name = str(shot.sunk)
                pen.text((u + 12, v + 12), name, INK, font, "rs", stroke_width=2, stroke_fill=PAPER)
        elif cell in ships:
            pen.text((u, v), rules.symbols[ships[cell]], INK, font, "mm")
        if x == 0:
            pen.text((MARGIN / 2, v), str(y), INK, font, "mm")
        if y == 0:
            pen.text((u, image.height - MARGIN / 2), str(x), INK, font, "mm")
    return image
