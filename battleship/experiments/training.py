"""Training one run, and the finished run that it returns."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from battleship.agents.config import TrainConfig
from battleship.agents.storage.catalog import BEST, LAST
from battleship.experiments.run_spec import RunSpec
from battleship.game.rules import RulesLike
from battleship.game.strategy import Strategy
from battleship.players.names import make_player
from battleship.support import console
from battleship.support.code import Code
from battleship.support.workers import rare_collections

if TYPE_CHECKING:
    import pandas as pd

    from battleship.agents.storage.resume import RunState
    from battleship.agents.training.run import Watcher

OnMetrics = Callable[[int, dict[str, float]], object]


@dataclass(frozen=True)
class TrainedRun:
    """A finished run. It can stand wherever a player, a checkpoint or its folder can."""

    folder: Path
    steps: int
    best_turns: float  # on the validation maps; luck-adjusted if validation was
    config: TrainConfig = field(repr=False)
    code: Code = field(repr=False)  # its own parts

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def best(self) -> Path:
        """The checkpoint that validated best."""
        return self.folder / BEST

    @property
    def last(self) -> Path:
        """The checkpoint at the end of the run."""
        return self.folder / LAST

    @property
    def progress(self) -> "pd.DataFrame":
        """A row for each validation, as in progress.csv."""
        import pandas as pd

        return pd.read_csv(self.folder / "progress.csv")

    def player(self, seed: int = 0, rules: RulesLike | None = None) -> Strategy:
        """The best checkpoint as a player; by default under the rules that it was trained for."""
        return make_player(self, seed, self.config.env if rules is None else rules)

    def _repr_html_(self) -> str:
        table = self.progress.dropna(axis=1, how="all").to_html(index=False, border=0)
        return (
            f"<p><code>{html.escape(str(self.folder))}</code>: {self.steps:,} steps; at best "
            f"{self.best_turns:.2f} turns on {self.config.validation.games:,} validation maps.</p>"
        ) + table


@contextmanager
def training_display(spec: RunSpec) -> Iterator["Watcher"]:
    """The share done, the time left and the score: a live bar, or plain lines in a log."""
    live, steps, tenths = console.is_live(), spec.config.steps, 0
    start: tuple[int, float] | None = None

    def show(folder: Path, progress: "RunState", turns: float | None) -> None:
        nonlocal start, tenths
        if start is None:
            start = (progress.steps, perf_counter())
            for line in (f"Training in {folder}", *spec.lines):
                console.say(line)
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


def run_training(
    spec: RunSpec, watch: "Watcher | None" = None, on_metrics: OnMetrics | None = None
) -> TrainedRun:
    """Train. A signal saves the run, and then raises a KeyboardInterrupt."""
    with rare_collections():
        from battleship.agents.training import run

    teacher = spec.teacher.check if spec.teacher else None
    folder, progress = run.train(spec.config, spec.parts, teacher, spec.resume, watch, on_metrics)
    assert progress.best_turns is not None
    return TrainedRun(folder, progress.steps, progress.best_turns, spec.config, spec.code)
