"""Writing an evaluation to a folder, without ever losing the one that was there."""

import csv
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from battleship.arena import plots
from battleship.arena.evaluation import Evaluation
from battleship.arena.journal import JOURNAL_FILE
from battleship.arena.mapsets import map_labels
from battleship.arena.results import REPLAYS_FILE, RESULTS_FILE
from battleship.support.errors import BattleshipError
from battleship.support.files import locked
from battleship.support.sheets import as_text

PICTURES = ("histogram.png", "win_curve.png", "series.png")
FILES = ("games.csv", "shots.csv", *PICTURES, REPLAYS_FILE, RESULTS_FILE)


@contextmanager
def reserve(folder: Path, overwrite: bool = False) -> Iterator[None]:
    """Hold `folder` for one evaluation, so that a clash shows before any game is played."""
    with locked(folder, "evaluation"):
        taken = [name for name in FILES if os.path.lexists(folder / name)]
        if taken and not overwrite:
            raise BattleshipError(
                f"{folder / taken[-1]} exists. Choose another out=, or pass overwrite=true."
            )
        yield


def save(evaluation: Evaluation, folder: Path) -> None:
    """Write every file aside first, so that a full disk leaves the earlier results whole."""
    turns = {record.name: record.turns for record in evaluation.records}
    won = {r.name: r.turns[[game.finished for game in r.games]] for r in evaluation.records}
    games = len(next(iter(turns.values())))
    try:
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as temporary:
            aside = Path(temporary)
            _write_csv(aside / "games.csv", _game_rows(evaluation))
            if evaluation.records[0].shots:
                _write_csv(aside / "shots.csv", _shot_rows(evaluation))
            plots.histogram(won, games, aside / "histogram.png")
            plots.win_curve(won, games, aside / "win_curve.png")
            if evaluation.results.players[0].by_game:
                plots.series_curve(evaluation.results.players, aside / "series.png")
            _write_replays(aside / REPLAYS_FILE, evaluation)
            document = json.dumps(asdict(evaluation.results), indent=2, allow_nan=False)
            (aside / RESULTS_FILE).write_text(document + "\n")
            for name in FILES:
                if (aside / name).exists():
                    (aside / name).replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise BattleshipError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    with suppress(OSError):
        (folder / JOURNAL_FILE).unlink()


def _write_csv(file: Path, rows: Iterable[Sequence[object]]) -> None:
    with io.TextIOWrapper(file.open("wb"), "utf-8", "replace", newline="") as stream:
        csv.writer(stream).writerows(rows)


def _game_rows(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    asked = evaluation.results.adjustment is not None
    yield "player", "maps", "game", "turns", "finished", *["adjusted"] * asked
    labels = map_labels(evaluation.map_sets)
    for record in evaluation.records:
        adjusted = [f"{turns:.4f}" for turns in record.adjusted] or [""] * len(labels)
        for (maps, number), game, turns in zip(labels, record.games, adjusted, strict=True):
            finished = str(game.finished).lower()
            yield (
                as_text(record.name),
                as_text(maps),
                number,
                game.turns,
                finished,
                *[turns] * asked,
            )


def _shot_rows(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    yield "player", "maps", "game", "turn", "x", "y", "phase", "chance", "best_chance"
    labels, width = map_labels(evaluation.map_sets), evaluation.results.rules.width
    for record in evaluation.records:
        for (maps, number), game, shots in zip(labels, record.games, record.shots, strict=True):
            where = as_text(record.name), as_text(maps), number
            for turn, (finishing, chance, best) in enumerate(shots.tolist()):
                y, x = divmod(game.cells[turn], width)
                phase = "finishing" if finishing else "hunting"
                yield *where, turn + 1, x, y, phase, f"{chance:.4f}", f"{best:.4f}"


def _write_replays(file: Path, evaluation: Evaluation) -> None:
    boards = [board for maps in evaluation.map_sets for board in maps.boards]
    ships = [[(s.x, s.y, s.length, s.horizontal) for s in board.ships] for board in boards]
    played = [record.games for record in evaluation.records]
    games = [[(game.turns, game.finished, len(game.cells)) for game in row] for row in played]
    cells = [np.asarray(game.cells, dtype=np.uint16) for row in played for game in row]
    np.savez_compressed(
        file,
        ships=np.array(ships, dtype=np.int8),
        games=np.array(games, dtype=np.int32),
        cells=np.concatenate(cells),
    )
