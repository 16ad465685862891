"""The two pictures of an evaluation. Each takes the turns of every player's finished games."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

Turns = Mapping[str, NDArray[np.int64]]

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ("-", "--", "-.", ":")  # so that colour alone never tells two players apart
MAX_BINS = 50


def histogram(won: Turns, games: int, file: Path) -> None:
    """The share of games that took each number of turns."""
    low, high = _range(won)
    width = -(-(high - low + 1) // MAX_BINS)
    edges = np.arange(high + 0.5, low - width, -width)[::-1]  # the last bin is a whole one
    label = "Share of games" + (f", in bins of {width} turns" if width > 1 else "")
    _draw(won, games, file, edges, lambda counts: counts, "Turns to win", label)


def win_curve(won: Turns, games: int, file: Path) -> None:
    """The share of games won by each turn. Unfinished games keep a curve below 100%."""
    low, high = _range(won)
    _draw(won, games, file, np.arange(low - 1, high + 2), np.cumsum, "Turn", "Games won so far")


def _range(won: Turns) -> tuple[int, int]:
    turns = np.concatenate(list(won.values()))
    return (int(turns.min()), int(turns.max())) if len(turns) else (1, 2)


def _draw(
    won: Turns,
    games: int,
    file: Path,
    edges: np.ndarray,
    heights: Callable[[np.ndarray], np.ndarray],
    x_label: str,
    y_label: str,
) -> None:
    figure = Figure(figsize=(8, 4.5 + 0.1 * len(won)), dpi=130, layout="constrained")
    axes = figure.subplots()
    lines, labels = [], []
    for index, (name, turns) in enumerate(won.items()):
        shares = heights(np.histogram(turns, edges)[0] / games)
        colour, dash = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
        steps = np.append(shares, shares[-1])
        lines += axes.step(edges, steps, where="post", color=colour, linestyle=dash)
        short = name if len(name) <= 36 else f"…{name[-35:]}"
        labels.append(short + (f" ({games - len(turns):,} unfinished)" * (len(turns) < games)))
    axes.set(xlabel=x_label, ylabel=y_label, title=f"{games:,} games for each player")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    columns = 4 if max(map(len, labels)) < 20 else 2
    legend = figure.legend(
        lines, ["name"] * len(lines), loc="outside lower center", ncols=columns, frameon=False
    )
    # Set afterwards, or matplotlib would drop "_name" and typeset "$name$".
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label.encode(errors="replace").decode(), parse_math=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file)
