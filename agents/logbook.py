"""Validation on fixed maps, and the TensorBoard log."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from battleship.agents.config import TrainConfig
from battleship.agents.network import Network
from battleship.agents.player import NetworkPlayer
from battleship.arena.referee import play_games
from battleship.baselines.density import Density
from battleship.baselines.hunt_target import HuntTarget
from battleship.baselines.random_fire import RandomFire
from battleship.game.board import Board
from battleship.game.dealing import generate_maps
from battleship.game.drawing import MARKS
from battleship.game.rules import Rules
from battleship.game.strategy import Maker

SCORE = "validation/turns"
REFERENCES: dict[str, Maker] = {"random": RandomFire, "hunt_target": HuntTarget, "density": Density}


@cache
def validation_maps(rules: Rules, games: int) -> list[Board]:
    """The same maps for every run and seed, from a stream of their own."""
    return generate_maps(games, 0, rules, stream="validation")


@cache
def _reference_turns(name: str, rules: Rules, games: int) -> float:
    return fmean(game.turns for game in play_games(REFERENCES[name], validation_maps(rules, games)))


def _flatten(data: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in data.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat


def _policy_picture(player: NetworkPlayer, board: Board, cells: list[int]) -> NDArray[np.uint8]:
    """The policy's heatmap at three moments of one game."""
    figure = Figure(figsize=(7.5, 2.7))
    figure.subplots_adjust(0.01, 0.02, 0.99, 0.9, wspace=0.06)
    board = board.fresh()
    for axes, turns in zip(
        figure.subplots(1, 3), (0, len(cells) // 3, len(cells) * 2 // 3), strict=True
    ):
        for cell in cells[board.turns : turns]:
            board.fire(*divmod(cell, board.rules.width)[::-1])
        axes.imshow(player.heatmap(board.history).T, origin="lower", cmap="viridis", vmin=0)
        axes.set_axis_off()
        axes.set_title(f"after {turns} turns", fontsize=10)
        for x, y, result, _ in board.history:
            axes.text(x, y, MARKS[result], color="white", ha="center", va="center")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3]


class Logbook:
    """Writes a run's events. Those after step `start` that an earlier process left are purged."""

    def __init__(self, folder: Path, config: TrainConfig, start: int) -> None:
        self._folder, self._config = folder / "tensorboard", config
        # TensorBoard takes the first session's start for granted, so every process marks one.
        self._writer = SummaryWriter(str(self._folder), purge_step=start + 1, flush_secs=10)
        if start == 0:
            events = self._writer.file_writer
            assert events is not None
            for summary in hparams(_flatten(asdict(config)), {SCORE: 0.0}):
                events.add_summary(summary)

    def draw_references(self) -> None:
        """Log each baseline's score as a flat line on the validation chart."""
        config = self._config
        for name in REFERENCES:
            turns = _reference_turns(name, config.env, config.validation.games)
            with SummaryWriter(str(self._folder / "baselines" / name), purge_step=0) as writer:
                for step in (0, config.steps):
                    writer.add_scalar(SCORE, turns, step)

    def scalars(self, values: dict[str, float], step: int) -> None:
        """Log numbers by tag."""
        for tag, value in values.items():
            self._writer.add_scalar(tag, value, step)

    def validate(self, network: Network, step: int) -> float:
        """The mean turns on the validation maps, with the real rules and nothing revealed."""
        config = self._config
        maps = validation_maps(config.env, config.validation.games)
        player = NetworkPlayer(network, config.env, symmetry=False)
        games = play_games(player, maps)
        turns = fmean(game.turns for game in games)
        self._writer.add_scalar(SCORE, turns, step)
        picture = _policy_picture(player, maps[0], list(games[0].cells))
        self._writer.add_image("validation/policy", picture, step, dataformats="HWC")
        return turns

    def flush(self) -> None:
        """Put what was logged on disk."""
        self._writer.flush()

    def close(self) -> None:
        """Flush, and end the writer's thread."""
        self._writer.close()
