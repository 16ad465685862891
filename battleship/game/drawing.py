"""Boards as text and as pictures. (0, 0) is always the bottom left."""

from collections.abc import Iterable, Mapping

from PIL import Image, ImageDraw, ImageFont

from battleship.game.rules import Result, Rules, Shot

MARKS = {Result.MISS: "o", Result.HIT: "x", Result.SINK: "#"}
CELL, MARGIN = 28, 22  # pixels
PAPER, WATER, HULL, INK, FIRE = "#ffffff", "#dcebf5", "#a9b4bd", "#1c3144", "#c8371e"


def _marks(rules: Rules, history: Iterable[Shot]) -> dict[int, Result]:
    """Each fired cell's first result: a repeat would turn a sink into a hit."""
    return {rules.cell(shot.x, shot.y): shot.result for shot in reversed(list(history))}


def as_text(rules: Rules, history: Iterable[Shot], ships: Mapping[int, int]) -> str:
    """Draw the shots, over the `ships` (cell to ship index) that are to be shown."""
    symbols = {cell: rules.symbols[ship] for cell, ship in ships.items()}
    symbols |= {cell: MARKS[result] for cell, result in _marks(rules, history).items()}
    pad = 2 if rules.width <= 10 else 3
    lines = [
        f"{y:>2}"
        + "".join(symbols.get(rules.cell(x, y), ".").rjust(pad) for x in range(rules.width))
        for y in reversed(range(rules.height))
    ]
    return "\n".join([*lines, "  " + "".join(str(x).rjust(pad) for x in range(rules.width))])


def as_image(rules: Rules, history: Iterable[Shot], ships: Mapping[int, int]) -> Image.Image:
    """The same as a picture: a dot for a miss, a cross for a hit, a filled cell for a sink."""
    image = Image.new("RGB", (rules.width * CELL + MARGIN, rules.height * CELL + MARGIN), PAPER)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    marks = _marks(rules, history)
    for cell in range(rules.cells):
        y, x = divmod(cell, rules.width)
        u, v = MARGIN + (x + 0.5) * CELL, (rules.height - y - 0.5) * CELL
        mark = marks.get(cell)
        fill = FIRE if mark is Result.SINK else HULL if cell in ships else WATER
        pen.rectangle((u - 13, v - 13, u + 12, v + 12), fill)
        if mark is Result.MISS:
            pen.ellipse((u - 3, v - 3, u + 3, v + 3), INK)
        elif mark is not None:
            for slope in (-7, 7):
                ink = PAPER if mark is Result.SINK else FIRE
                pen.line((u - 7, v - slope, u + 7, v + slope), ink, 4)
        elif cell in ships:
            pen.text((u, v), rules.symbols[ships[cell]], INK, font, "mm")
        if x == 0:
            pen.text((MARGIN / 2, v), str(y), INK, font, "mm")
        if y == 0:
            pen.text((u, image.height - MARGIN / 2), str(x), INK, font, "mm")
    return image
