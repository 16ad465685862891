"""A game as an animated GIF: the player's heatmap beside the posterior, as on the page."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.progress import track

from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.rules import Result, Shot
from battleship.web.api import find_odds
from battleship.web.notation import cell_name, describe_percent, describe_shot, ship_letters
from battleship.web.roster import PlayedGame, Roster

SCALE = 2  # drawn this much larger and then reduced, which smooths the edges
CELL, MARGIN, HEADER, FOOTER, MIN_PANEL = (SCALE * size for size in (32, 32, 56, 86, 300))
PAPER, INK, FAINT, HULL, FIRE = "#ffffff", "#14293c", "#566778", "#5b6e80", "#cf3419"
MISSED, STRUCK = "#f4f6f8", "#f4cfc8"
Ramp = tuple[tuple[int, int, int], tuple[int, int, int]]  # the coldest colour and the hottest
AMBER: Ramp = (248, 241, 226), (247, 168, 35)
BLUE: Ramp = (227, 239, 247), (63, 159, 227)
TURN_MS, LAST_MS = 450, 3000
SMALL, MEDIUM, LARGE = (ImageFont.load_default(SCALE * size) for size in (11, 14, 19))


def _square(u: float, v: float, side: float) -> tuple[float, float, float, float]:
    return u - side / 2, v - side / 2, u + side / 2, v + side / 2


def _mark(pen: ImageDraw.ImageDraw, u: float, v: float, result: Result, size: float) -> None:
    """A result's mark, centred on (u, v). The next shot has no result yet, and gets a frame."""
    if result == Result.NONE:
        pen.rounded_rectangle(_square(u, v, 1.08 * size), 5 * SCALE, None, FIRE, 3 * SCALE)
    elif result == Result.MISS:
        pen.ellipse(_square(u, v, 0.22 * size), FAINT)
    else:
        sink = result == Result.SINK
        if sink:
            pen.regular_polygon((u, v, 0.46 * size), 4, 45, FIRE)
        left, top, right, bottom = _square(u, v, (0.26 if sink else 0.4) * size)
        for line in ((left, top, right, bottom), (left, bottom, right, top)):
            pen.line(line, PAPER if sink else FIRE, round(3 * SCALE * size / CELL))


class _Panel:
    """One board within a frame."""

    def __init__(self, pen: ImageDraw.ImageDraw, board: Board, middle: float) -> None:
        self.pen, self.board, self.middle = pen, board, middle

    def centre(self, x: float, y: float) -> tuple[float, float]:
        rules = self.board.rules
        left = self.middle - rules.width * CELL / 2
        return left + (x + 0.5) * CELL, HEADER + (rules.height - y - 0.5) * CELL

    def box(self, x: int, y: int, size: float) -> tuple[float, float, float, float]:
        return _square(*self.centre(x, y), size * CELL)

    def heat(self, percent: list[list[float]], ramp: Ramp, shots: Sequence[Shot]) -> None:
        """Colour the cells, and write its figure on each that is not among `shots`."""
        shares = np.array(percent)
        fired = {(s.x, s.y): MISSED if s.result == Result.MISS else STRUCK for s in shots}
        hottest = max([1e-9, *(s for cell, s in np.ndenumerate(shares) if cell not in fired)])
        for (x, y), share in np.ndenumerate(shares):
            # Sixteen steps of each colour leave room in a GIF's palette.
            heat = round(16 * (share / hottest) ** 1.5) / 16
            mix = tuple(round(a + heat * (b - a)) for a, b in zip(*ramp, strict=True))
            self.pen.rounded_rectangle(self.box(x, y, 0.93), 3 * SCALE, fired.get((x, y), mix))
            if (x, y) not in fired and share:
                self.pen.text(self.centre(x, y), describe_percent(share), INK, SMALL, "mm")
            if x == 0:
                self.pen.text(self.centre(-0.85, y), str(y + 1), FAINT, SMALL, "mm")
            if y == 0:
                self.pen.text(self.centre(x, -0.85), cell_name(x, 0)[0], FAINT, SMALL, "mm")

    def ships(self) -> None:
        for ship in self.board.ships:
            left, _, _, bottom = self.box(*ship.cells[0], 0.93)
            _, top, right, _ = self.box(*ship.cells[-1], 0.93)
            self.pen.rounded_rectangle((left, top, right, bottom), CELL // 3, None, HULL, 2 * SCALE)

    def marks(self, shots: Sequence[Shot], aim: Shot | None) -> None:
        for x, y, result, ship in shots:
            _mark(self.pen, *self.centre(x, y), result, CELL)
            if ship is not None:
                corner, letter = self.centre(x + 0.3, y + 0.3), ship_letters(self.board.rules)[ship]
                self.pen.text(corner, letter, INK, SMALL, "mm", stroke_width=3, stroke_fill=PAPER)
        if aim:
            _mark(self.pen, *self.centre(aim.x, aim.y), Result.NONE, CELL)

    def caption(self, text: str) -> None:
        self.pen.text((self.middle, self.centre(0, -1.6)[1]), text, INK, MEDIUM, "mm")


def _legend(pen: ImageDraw.ImageDraw, middle: float, v: float, letters: bool) -> None:
    entries: dict[str, Result | None] = {
        "miss": Result.MISS,
        "hit": Result.HIT,
        "sinking shot": Result.SINK,
        "next shot": Result.NONE,
    }
    if letters:
        entries["letter: the ship named"] = None
    widths = {label: 1.4 * CELL + SMALL.getlength(label) for label in entries}
    u = middle - sum(widths.values()) / 2 + 0.7 * CELL
    for label, result in entries.items():
        if result is None:
            pen.text((u, v), label, FAINT, SMALL, "lm")
        else:
            _mark(pen, u, v, result, 0.7 * CELL)
            pen.text((u + 0.5 * CELL, v), label, FAINT, SMALL, "lm")
        u += widths[label]


def _frame(roster: Roster, game: PlayedGame, turn: int) -> Image.Image:
    """The position after so many turns."""
    rules, history = game.board.rules, game.board.history[:turn]
    aim = game.board.history[turn] if turn < game.board.turns else None
    shots = tuple(Histories.of(history, rules).shots(0))  # without the repeats
    panel = max(rules.width * CELL + MARGIN, MIN_PANEL)
    image = Image.new("RGB", (2 * panel + MARGIN, HEADER + rules.height * CELL + FOOTER), PAPER)
    pen = ImageDraw.Draw(image)
    own, odds = (_Panel(pen, game.board, 0.7 * MARGIN + panel * place) for place in (0.5, 1.5))

    player, scores, marked = game.heatmap_player, np.zeros((rules.width, rules.height)), shots
    if player and aim:
        scores = roster.heatmap(player, history, rules, aim=(aim.x, aim.y))
        # A repeat's score takes the place of the cell's mark.
        marked = tuple(shot for shot in shots if (shot.x, shot.y) != (aim.x, aim.y))
    own.heat((100 * scores).round().tolist(), AMBER, marked)
    own.ships()
    own.marks(marked, aim)
    own.caption("Its heatmap, and the hidden ships" if player else "The hidden ships")
    chances = find_odds(shots, rules)
    odds.heat(chances["percent"], BLUE, shots)
    odds.marks(shots, aim)
    if chances["exact"]:
        odds.caption("Exact chance of a ship, %")
    else:
        odds.caption(f"Estimated chance of a ship, %, within {chances['error']:.1f}")
    _legend(pen, image.width / 2, image.height - 0.55 * CELL, rules.sinks in ("named", "hits"))

    if not aim:
        status = f"{'Won in' if game.board.won else 'Unfinished after'} {turn} turns"
    elif history:
        status = f"Turn {turn}: {describe_shot(history[-1], rules)}"
    else:
        status = "Ready"
    name = game.player if len(game.player) <= 30 else f"...{game.player[-27:]}"
    pen.text((1.2 * MARGIN, HEADER / 2), name, INK, LARGE, "lm")
    pen.text((image.width - 0.8 * MARGIN, HEADER / 2), status, FAINT, LARGE, "rm")
    return image.reduce(SCALE)


def render_gif(roster: Roster, game: PlayedGame) -> bytes:
    """One frame before the first shot and one after each.

    A game may repeat shots up to the turn cap, so once it has had as many turns as there are cells,
    a repeat gets no frame.
    """
    history, rules = game.board.history, game.board.rules
    firsts = set(Histories.of(history, rules).times[0] - 1)  # before each cell's first shot
    turns = [turn for turn in range(len(history)) if turn < rules.cells or turn in firsts]
    turns.append(len(history))
    # With one palette for all frames, colours don't flicker and only the changes are stored.
    samples = [_frame(roster, game, turns[(len(turns) - 1) * quarter // 4]) for quarter in range(5)]
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples]))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    opening, *rest = (
        _frame(roster, game, turn).quantize(palette=palette, dither=Image.Dither.NONE)
        for turn in track(turns, "Drawing", console=Console(stderr=True), transient=True)
    )
    file = io.BytesIO()
    durations = [TURN_MS] * len(rest) + [LAST_MS]
    opening.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
