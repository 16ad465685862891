"""Learning curves, with a band over the seeds."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from battleship.arena.plots import COLOURS, DASHES
from battleship.study.runs import Group

ONE_PANEL = 4  # more groups than this get a panel each
COLUMNS = 4
GREY = "#777777"


def _draw(axes: Axes, group: Group, colour: str, dash: str) -> None:
    curves = [np.array(run.curve) for run in group.runs]
    steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    turns = np.array([np.interp(steps, curve[:, 0], curve[:, 2]) for curve in curves])
    axes.fill_between(steps, turns.min(axis=0), turns.max(axis=0), color=colour, alpha=0.2, lw=0)
    axes.plot(steps, turns.mean(axis=0), color=colour, linestyle=dash, marker=".")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _caption(label: str, width: int) -> str:
    return textwrap.fill(label.encode(errors="replace").decode(), width, max_lines=3)


def _together(groups: Sequence[Group]) -> Figure:
    figure = Figure(figsize=(7, 4.8), layout="constrained")
    axes = figure.subplots()
    for group, colour, dash in zip(groups, COLOURS, DASHES, strict=False):
        _draw(axes, group, colour, dash)
    legend = axes.legend(list(axes.lines), ["label"] * len(groups), frameon=False, loc="best")
    for text, group in zip(legend.get_texts(), groups, strict=True):
        text.set(text=_caption(group.label, 50), parse_math=False)
    return figure


def _apart(groups: Sequence[Group], reference: Group) -> Figure:
    """Each panel has its own scale, so that one hopeless group doesn't flatten the rest."""
    others = [group for group in groups if group is not reference]
    rows = math.ceil(len(others) / COLUMNS)
    figure = Figure(figsize=(2.8 * COLUMNS, 2 * rows + 0.9), layout="constrained")
    for index, group in enumerate(others, start=1):
        axes = figure.add_subplot(rows, COLUMNS, index)
        _draw(axes, reference, GREY, "--")
        _draw(axes, group, COLOURS[0], "-")
        axes.set_title(_caption(group.label, 29), fontsize=10, parse_math=False)
    title = f"Dashed in every panel: {reference.label}. The scales differ."
    figure.suptitle(_caption(title, 110), parse_math=False)
    return figure


def draw_curves(groups: Sequence[Group], reference: Group) -> bytes:
    """A PNG of each group's mean validation turns, and the range of its seeds."""
    figure = _together(groups) if len(groups) <= ONE_PANEL else _apart(groups, reference)
    figure.supxlabel("Training steps (line: mean over seeds; band: lowest to highest)", size=11)
    figure.supylabel("Validation turns", size=11)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="png", dpi=110, bbox_inches="tight")
    return picture.getvalue()
