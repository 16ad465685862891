"""Training's progress: a live bar on a terminal, and plain lines in a log."""

from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

if TYPE_CHECKING:
    from battleship.agents import resume


class ProgressDisplay:
    """Shows the share done, the time left and the current score."""

    def __init__(self, steps: int) -> None:
        columns = (BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}"))
        console = Console()
        self._bar = Progress(*columns, console=console, disable=not console.is_interactive)
        self._task = self._bar.add_task("starting", total=steps)
        self._steps, self._tenths = steps, 0
        self._start: tuple[int, float] | None = None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, folder: Path, progress: "resume.Progress", turns: float | None) -> None:
        """Take the run's latest state."""
        if self._start is None:
            self._start = (progress.steps, monotonic())
            print(f"Training in {folder}", flush=True)
        first, began = self._start
        if progress.steps == first:
            return
        left = (
            (monotonic() - began) * max(self._steps - progress.steps, 0) / (progress.steps - first)
        )
        text = f"{timedelta(seconds=round(left))} left"
        text += "" if turns is None else f", {turns:.1f} turns in training"
        text += f", {progress.curve[-1][2]:.1f} validated" if progress.curve else ""
        self._bar.update(self._task, completed=progress.steps, description=text)
        tenths = min(10 * progress.steps // self._steps, 10)
        if self._bar.disable and tenths > self._tenths:
            self._tenths = tenths
            print(f"{10 * tenths:>3}%  {text}", flush=True)
