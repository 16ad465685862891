"""A run's log: TensorBoard's events, metrics.csv, and the caller's `on_metrics`."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from battleship.agents.networks.network import Network
from battleship.agents.player import NetworkPlayer
from battleship.agents.training.validation import ADJUSTED, PLAIN, Validator
from battleship.arena.referee import Game
from battleship.baselines.density import Density
from battleship.baselines.hunt_target import HuntTarget
from battleship.baselines.random_fire import RandomFire
from battleship.game.board import Board
from battleship.game.drawing import MARKS
from battleship.game.strategy import Maker
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.schema import flatten
from battleship.support.tables import csv_bytes

OnMetrics = Callable[[int, dict[str, float]], object]  # given the step, and numbers by tag

METRICS, COLUMNS = "metrics.csv", ("step", "tag", "value")
TAGS = {PLAIN: "validation/turns", ADJUSTED: "validation/adjusted_turns"}
BASELINES: dict[str, Maker] = {"random": RandomFire, "hunt_target": HuntTarget, "density": Density}


def _policy_picture(player: NetworkPlayer, hidden: Board, cells: list[int]) -> NDArray[np.uint8]:
    """The policy's heatmap at three moments of one game."""
    figure = Figure(figsize=(7.5, 2.7))
    figure.subplots_adjust(0.01, 0.02, 0.99, 0.9, wspace=0.06)
    moments = (0, len(cells) // 3, len(cells) * 2 // 3)
    for axes, turns in zip(figure.subplots(1, 3), moments, strict=True):
        board = hidden.replay(cells[:turns])
        axes.imshow(player.heatmap(board.history).T, origin="lower", cmap="viridis", vmin=0)
        axes.set_axis_off()
        axes.set_title(f"after {turns} turns", fontsize=10)
        for x, y, result, _ in board.history:
            axes.text(x, y, MARKS[result], color="white", ha="center", va="center")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3]


def _cut_metrics(path: Path, start: int) -> None:
    """Keep the whole rows up to step `start`. A kill may have left later ones, or half of one."""
    kept = []
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        for row in csv.DictReader(text.rstrip("\0").splitlines()):
            step, tag, value = (row[column] for column in COLUMNS)
            if step and value is not None and float(step) <= start:
                kept.append([int(float(step)), tag, float(value or "nan")])
    except (KeyError, ValueError, csv.Error):
        raise BattleshipError(
            f"{path} must be UTF-8 with the columns {','.join(COLUMNS)}, or its rows would be "
            "lost. Save it so, or move it away."
        ) from None
    write_atomically(path, csv_bytes([COLUMNS, *kept]))


class RunLogger:
    """What an earlier process logged after step `start` is purged."""

    def __init__(
        self, folder: Path, validator: Validator, start: int, on_metrics: OnMetrics | None
    ) -> None:
        self._folder, self._validator, self._on_metrics = folder, validator, on_metrics
        _cut_metrics(folder / METRICS, start)
        # TensorBoard takes the first session's start for granted, so every process marks one.
        self._writer = SummaryWriter(folder / "tensorboard", purge_step=start + 1, flush_secs=10)
        if start == 0:
            events = self._writer.file_writer
            assert events is not None
            settings = {
                key: value if isinstance(value, int | float | str) else str(value)
                for key, value in flatten(validator.config.stored())
            }
            for summary in hparams(settings, {TAGS[validator.measure]: 0.0}):
                events.add_summary(summary)

    def baselines(self) -> None:
        """Log each baseline's score as a flat line on the validation chart."""
        validator = self._validator
        for name, player in BASELINES.items():
            scores, _ = validator.score(player, adjust=name == "density")  # it helps no weak player
            with SummaryWriter(self._folder / "tensorboard/baselines" / name, purge_step=0) as line:
                for step in (0, validator.config.steps):
                    for measure, turns in scores.items():
                        line.add_scalar(TAGS[measure], turns, step)

    def scalars(self, values: dict[str, float], step: int) -> None:
        """Log numbers by tag."""
        values = {tag: float(value) for tag, value in values.items()}
        for tag, value in values.items():
            self._writer.add_scalar(tag, value, step)
        with (self._folder / METRICS).open("ab") as file:
            file.write(csv_bytes((step, tag, value) for tag, value in values.items()))
        if self._on_metrics:
            self._on_metrics(step, values)

    def policy_picture(self, network: Network, game: Game, step: int) -> None:
        """Log the policy's heatmaps in the first validation game."""
        board = self._validator.maps[0][0]
        player = NetworkPlayer(network, board.rules, symmetry=False)
        picture = _policy_picture(player, board, list(game.cells))
        self._writer.add_image("validation/policy", picture, step, dataformats="HWC")

    def flush(self) -> None:
        """Put what was logged on disk."""
        self._writer.flush()

    def close(self) -> None:
        """Flush, and end the writer's thread."""
        self._writer.close()
