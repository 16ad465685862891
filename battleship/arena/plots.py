"""The pictures of evaluations, duels and placers."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from battleship.arena.results import PlayerResults
from battleship.support.files import write_atomically

Turns = Mapping[str, NDArray[np.int64]]  # of every player's finished games

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ("-", "--", "-.", ":")  # so that colour alone never tells two players apart
MAX_BINS = 50


def distributions(won: Turns, games: int, folder: Path) -> None:
    """Draw histogram.png and win_curve.png. Unfinished games keep a curve below 100%."""
    every = np.concatenate(list(won.values()))
    low, high = (int(every.min()), int(every.max())) if len(every) else (1, 2)
    width = -(-(high - low + 1) // MAX_BINS)
    bins = np.arange(high + 0.5, low - width, -width)[::-1]  # the last bin is a whole one
    share = "Share of games" + (f", in bins of {width} turns" if width > 1 else "")
    labels = [
        _short(name) + (f" ({games - len(turns):,} unfinished)" if len(turns) < games else "")
        for name, turns in won.items()
    ]
    for file, edges, cumulative, x_label, y_label in (
        ("histogram.png", bins, False, "Turns to win", share),
        ("win_curve.png", np.arange(low - 1, high + 2), True, "Turn", "Games won so far"),
    ):
        figure, axes = _chart(len(won))
        for index, turns in enumerate(won.values()):
            shares = np.histogram(turns, edges)[0] / games
            shares = shares.cumsum() if cumulative else shares
            axes.step(edges, np.append(shares, shares[-1]), where="post", **_style(index))
        axes.set(xlabel=x_label, ylabel=y_label, title=f"{games:,} games for each player")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _finish(figure, labels, folder / file)


def series_curve(players: Sequence[PlayerResults], file: Path) -> None:
    """Mean turns by a game's number in its series."""
    figure, axes = _chart(len(players))
    for index, player in enumerate(players):
        numbers, style = np.arange(len(player.by_game)) + 1, _style(index)
        axes.plot(numbers, [game.mean for game in player.by_game], **style)
        low, high = np.transpose([game.ci95 or (game.mean,) * 2 for game in player.by_game])
        axes.fill_between(numbers, low, high, color=style["color"], alpha=0.15, linewidth=0)
    title = f"{players[0].games:,} games for each player, with 95% intervals over series"
    axes.set(xlabel="Game of the series", ylabel="Mean turns to win", title=title)
    _finish(figure, [_short(player.label) for player in players], file)


def hiding_places(shares: Mapping[str, NDArray[np.float64]], file: Path) -> None:
    """A board for each title, with the share of maps that cover each [x, y]."""
    rows, columns = -(-len(shares) // 3), min(len(shares), 3)
    figure = Figure(figsize=(3.3 * columns, 3 * rows), dpi=130, layout="constrained")
    for index, (title, grid) in enumerate(shares.items()):
        axes = figure.add_subplot(rows, columns, index + 1, title=title)
        image = axes.imshow(grid.T, origin="lower", cmap="viridis", vmin=0)
        figure.colorbar(image, format=PercentFormatter(1, decimals=0), shrink=0.8)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True))
    figure.suptitle("The share of fleets that cover each cell (x, y)")
    _save(figure, file)


def _chart(lines: int) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 4.5 + 0.1 * lines), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def _short(name: str) -> str:
    return name if len(name) <= 44 else f"…{name[-43:]}"


def _finish(figure: Figure, labels: Sequence[str], file: Path) -> None:
    lines = figure.axes[0].get_lines()
    columns = 4 if max(map(len, labels)) < 20 else 2
    legend = figure.legend(
        lines, ["name"] * len(lines), loc="outside lower center", ncols=columns, frameon=False
    )
    # Set afterwards, or matplotlib would drop "_name" and typeset "$name$".
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label.encode(errors="replace").decode(), parse_math=False)
    _save(figure, file)


def _save(figure: Figure, file: Path) -> None:
    with warnings.catch_warnings(), io.BytesIO() as picture:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="png")
        write_atomically(file, picture.getvalue())
