"""Writing an evaluation or a duel to a folder, without ever losing the one that was there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from battleship.arena.evaluation import Evaluation
from battleship.arena.mapsets import map_labels
from battleship.arena.results import (
    DUEL_FILE,
    REPLAYS_FILE,
    RESULTS_FILE,
    DuelResults,
    trained_on_note,
)
from battleship.game.rules import Result
from battleship.support.errors import BattleshipError
from battleship.support.files import locked, write_together
from battleship.support.tables import csv_bytes

Row = dict[str, object]  # by the names of the columns

PICTURES = ("histogram.png", "win_curve.png", "series.png")
FILES = ("games.csv", "shots.csv", *PICTURES, REPLAYS_FILE, DUEL_FILE, RESULTS_FILE)


@contextmanager
def reserve(folder: Path, overwrite: bool = False) -> Iterator[None]:
    """Hold `folder` for one evaluation or duel, so that a clash shows before any game is played."""
    with locked(folder, "evaluation or duel"):
        taken = [name for name in FILES if (folder / name).exists()]
        if taken and not overwrite:
            raise BattleshipError(
                f"{folder / taken[-1]} exists. Choose another out=, or pass overwrite=true."
            )
        yield


def save(evaluation: Evaluation, folder: Path) -> None:
    """Write the results. A kill or a full disk leaves the old ones or the new ones, whole."""
    try:
        write_together(folder, FILES, partial(_write_files, evaluation))
    except OSError as error:
        raise BattleshipError(f"Cannot write to {folder}: {error.strerror or error}.") from None


def _write_files(evaluation: Evaluation, folder: Path) -> None:
    duel = isinstance(evaluation.results, DuelResults)
    _write_csv(folder / "games.csv", duel_rows(evaluation) if duel else _game_rows(evaluation))
    if evaluation.records[0].shots:
        _write_csv(folder / "shots.csv", _shot_rows(evaluation))
    _draw(evaluation, folder)
    _write_replays(folder / REPLAYS_FILE, evaluation)
    document = json.dumps(asdict(evaluation.results), indent=2, allow_nan=False)
    (folder / (DUEL_FILE if duel else RESULTS_FILE)).write_text(document + "\n")


def _draw(evaluation: Evaluation, folder: Path) -> None:
    from battleship.arena import plots  # loads matplotlib

    players = evaluation.results.players
    if players[0].by_game:
        plots.series_curve(players, folder / "series.png")
    if not isinstance(evaluation.results, DuelResults):
        won = {
            player.label: record.turns[[game.finished for game in record.games]]
            for player, record in zip(players, evaluation.records, strict=True)
        }
        plots.distributions(won, players[0].games, folder)


def _write_csv(file: Path, rows: Iterator[Row]) -> None:
    first = next(rows, {})
    file.write_bytes(csv_bytes(chain([first, first.values()], (row.values() for row in rows))))


def _marks(evaluation: Evaluation) -> dict[str, Row]:
    """Each player's cell of the column `trained_on`, which exists only if it marks someone."""
    marked = any(record.trained_on for record in evaluation.records)
    return {r.name: {"trained_on": r.trained_on} if marked else {} for r in evaluation.records}


def _game_rows(evaluation: Evaluation) -> Iterator[Row]:
    results, labels, marks = evaluation.results, map_labels(evaluation.map_sets), _marks(evaluation)
    for record in evaluation.records:
        for index, ((maps, number), game) in enumerate(zip(labels, record.games, strict=True)):
            row: Row = {"player": record.name, "maps": maps, "game": number, "turns": game.turns}
            row["finished"] = str(game.finished).lower()
            if results.adjustment:
                row["adjusted"] = round(record.adjusted[index], 4) if record.adjusted else None
            if results.illegal == "waste":
                row["illegal"] = len(game.wasted)
            yield row | marks[record.name]


def duel_rows(evaluation: Evaluation) -> Iterator[Row]:
    """A row for each game of each pair. Turns count to the end of a side's board."""
    results = evaluation.results
    assert isinstance(results, DuelResults)
    labels = iter(map_labels(evaluation.map_sets))
    played = {(r.name, *next(labels)): game for r in evaluation.records for game in r.games}
    notes = {
        player.name: trained_on_note(player) for player in results.players if player.trained_on
    }
    for pairing in results.pairings:
        sides = pairing.one, pairing.other
        for number in range(1, len(pairing.outcomes) + 1):
            games = {
                s: played[s, maps, number] for s, maps in zip(sides, pairing.maps, strict=True)
            }
            faults = results.fleet_faults(pairing, number)
            turns = [None if faults else game.turns for game in games.values()]
            faults = faults or [f"{s}, {game.fault}" for s, game in games.items() if game.fault]
            faults += [notes[side] for side in sides if side in notes]
            yield {
                "player": pairing.one,
                "opponent": pairing.other,
                "game": number,
                "first": sides[(number - 1) % 2],
                "winner": pairing.winner(number),
                "turns": turns[0],
                "opponent_turns": turns[1],
                "fault": "; ".join(faults) or None,
            }


def _shot_rows(evaluation: Evaluation) -> Iterator[Row]:
    labels, marks = map_labels(evaluation.map_sets), _marks(evaluation)
    width = evaluation.results.rules.width
    for record in evaluation.records:
        for (maps, number), game, shots in zip(labels, record.games, record.shots, strict=True):
            for turn, (finishing, result, chance, best, lost, luck) in enumerate(shots.tolist()):
                y, x = divmod(game.cells[turn], width) if result else (None, None)
                yield {
                    "player": record.name,
                    "maps": maps,
                    "game": number,
                    "turn": turn + 1,
                    "x": x,
                    "y": y,
                    "phase": "finishing" if finishing else "hunting",
                    "chance": round(chance, 2) if result else None,  # the estimate is no finer
                    "best_chance": round(best, 2) if result else None,
                    "result": Result(result).name.lower(),
                    "lost": None if record.unadjusted else round(lost, 8),
                    "luck": None if record.unadjusted else round(luck, 8),
                    **marks[record.name],
                }


def _write_replays(file: Path, evaluation: Evaluation) -> None:
    boards = [board for maps in evaluation.map_sets for board in maps.boards]
    ships = [[(s.x, s.y, s.length, s.horizontal) for s in board.ships] for board in boards]
    played = [game for record in evaluation.records for game in record.games]
    games = np.array([(game.turns, game.finished, len(game.cells)) for game in played], np.int32)
    if not isinstance(evaluation.results, DuelResults):
        games = games.reshape(-1, len(boards), 3)  # [player, map, ...]
    cells = [np.asarray(game.cells, dtype=np.uint16) for game in played]
    np.savez_compressed(
        file, ships=np.array(ships, np.int8), games=games, cells=np.concatenate(cells)
    )
