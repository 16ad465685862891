"""Learning curves, with a band over the seeds."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from battleship.arena.plots import COLOURS, DASHES
from battleship.arena.tables import rules_name
from battleship.experiments.runs import Group

ONE_PANEL = 4  # more groups than this get a panel each
COLUMNS = 4
FORMATS = ("png", "pdf", "svg")
GREY = "#777777"


def _draw(axes: Axes, group: Group, colour: str, dash: str) -> None:
    curves = [np.column_stack([np.array(run.curve)[:, 0], run.turns]) for run in group.runs]
    steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    turns = np.array([np.interp(steps, curve[:, 0], curve[:, 1]) for curve in curves])
    axes.fill_between(steps, turns.min(axis=0), turns.max(axis=0), color=colour, alpha=0.2, lw=0)
    axes.plot(steps, turns.mean(axis=0), color=colour, linestyle=dash, marker=".")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_baselines(axes: Axes, baselines: Mapping[str, float]) -> None:
    """A line for each that lies below the worst point. A weaker one would flatten the curves."""
    top = axes.get_ylim()[1]
    for name, turns in baselines.items():
        if turns <= top:
            axes.axhline(turns, color="black", linewidth=0.8, linestyle=":")
            beside = axes.get_yaxis_transform()
            axes.text(1.01, turns, name, transform=beside, va="center", size=8, parse_math=False)


def _caption(label: str, width: int) -> str:
    return textwrap.fill(label.encode(errors="replace").decode(), width, max_lines=3)


def _together(groups: Sequence[Group], baselines: Mapping[str, float]) -> Figure:
    figure = Figure(figsize=(7, 4.8), layout="constrained")
    axes = figure.subplots()
    for group, colour, dash in zip(groups, COLOURS, DASHES, strict=False):
        _draw(axes, group, colour, dash)
    legend = figure.legend(
        list(axes.lines),
        ["label"] * len(groups),
        frameon=False,
        loc="outside upper center",
        ncols=2,
    )
    for text, group in zip(legend.get_texts(), groups, strict=True):
        text.set(text=_caption(group.label, 36), parse_math=False)
    _draw_baselines(axes, baselines)
    return figure


def _apart(groups: Sequence[Group], reference: Group, baselines: Mapping[str, float]) -> Figure:
    """Each panel has its own scale, so that one hopeless group doesn't flatten the rest."""
    others = [group for group in groups if group is not reference]
    rows = math.ceil(len(others) / COLUMNS)
    figure = Figure(figsize=(2.8 * COLUMNS, 2 * rows + 0.9), layout="constrained")
    for index, group in enumerate(others, start=1):
        axes = figure.add_subplot(rows, COLUMNS, index)
        _draw(axes, reference, GREY, "--")
        _draw(axes, group, COLOURS[0], "-")
        _draw_baselines(axes, baselines)
        axes.set_title(_caption(group.label, 29), fontsize=10, parse_math=False)
    title = f"Dashed in every panel: {reference.label}. The scales differ."
    figure.suptitle(_caption(title, 110), parse_math=False)
    return figure


def draw_curves(
    groups: Sequence[Group], reference: Group, baselines: Mapping[str, float]
) -> dict[str, bytes]:
    """Each group's mean validation turns and the range of its seeds, in each of `FORMATS`."""
    few = len(groups) <= ONE_PANEL
    figure = _together(groups, baselines) if few else _apart(groups, reference, baselines)
    figure.supxlabel("Training steps (line: mean over seeds; band: lowest to highest)", size=11)
    envs = dict.fromkeys(rules_name(rules) for group in groups for rules in group.runs[0].rules)
    figure.supylabel(_caption(f"Validation turns, env={' or '.join(envs)}", 45), size=11)
    pictures = {form: io.BytesIO() for form in FORMATS}
    # Journals refuse the Type 3 fonts that are matplotlib's default.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laid out once, for all the formats
        for form, picture in pictures.items():
            figure.savefig(picture, format=form, dpi=110)
    return {form: picture.getvalue() for form, picture in pictures.items()}
