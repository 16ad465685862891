"""Training's progress: a live bar on a terminal or in a notebook, and plain lines in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from battleship.support import console

if TYPE_CHECKING:
    from battleship.agents.storage.resume import Progress
    from battleship.agents.training.run import Watcher


@contextmanager
def training_display(steps: int) -> Iterator["Watcher"]:
    """Shows the share done, the time left and the current score."""
    live, tenths = console.is_live(), 0
    start: tuple[int, float] | None = None

    def show(folder: Path, progress: "Progress", turns: float | None) -> None:
        nonlocal start, tenths
        if start is None:
            start = (progress.steps, perf_counter())
            console.say(f"Training in {folder}")
        first, began = start
        if progress.steps == first:
            return
        scores = [] if turns is None else [f"{turns:.1f} turns in training"]
        scores += [] if progress.score is None else [f"{progress.score:.1f} validated"]
        bar(", ".join(scores), min(progress.steps, steps), steps)
        before, tenths = tenths, min(10 * progress.steps // steps, 10)
        if not live and tenths > before:
            pace = (perf_counter() - began) / (progress.steps - first)
            left = timedelta(seconds=round(pace * max(steps - progress.steps, 0)))
            console.say(", ".join([f"{10 * tenths:>3}%  {left} left", *scores]))

    with console.progress_bar() as bar:
        yield show
