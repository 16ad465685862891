"""Writing an evaluation or a duel to a folder, without ever losing the one that was there."""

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

from battleship.arena.evaluation import Evaluation
from battleship.arena.journal import JOURNAL_FILE
from battleship.arena.mapsets import map_labels
from battleship.arena.results import DUEL_FILE, REPLAYS_FILE, RESULTS_FILE, DuelResults
from battleship.support.errors import BattleshipError
from battleship.support.files import locked
from battleship.support.sheets import as_text

PICTURES = ("histogram.png", "win_curve.png", "series.png")
FILES = ("games.csv", "shots.csv", *PICTURES, REPLAYS_FILE, DUEL_FILE, RESULTS_FILE)


@contextmanager
def reserve(folder: Path, overwrite: bool = False) -> Iterator[None]:
    """Hold `folder` for one evaluation or duel, so that a clash shows before any game is played."""
    with locked(folder, "evaluation or duel"):
        taken = [name for name in FILES if os.path.lexists(folder / name)]
        if taken and not overwrite:
            raise BattleshipError(
                f"{folder / taken[-1]} exists. Choose another out=, or pass overwrite=true."
            )
        yield


def save(evaluation: Evaluation, folder: Path) -> None:
    """Write every file aside first, so that a full disk leaves the earlier results whole."""
    results = evaluation.results
    duel = isinstance(results, DuelResults)
    try:
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as temporary:
            aside = Path(temporary)
            _write_csv(aside / "games.csv", (duel_rows if duel else _game_rows)(evaluation))
            if evaluation.records[0].shots:
                _write_csv(aside / "shots.csv", _shot_rows(evaluation))
            _draw(evaluation, aside)
            _write_replays(aside / REPLAYS_FILE, evaluation)
            document = json.dumps(asdict(results), indent=2, allow_nan=False)
            (aside / (DUEL_FILE if duel else RESULTS_FILE)).write_text(document + "\n")
            for name in FILES:
                if (aside / name).exists():
                    (aside / name).replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise BattleshipError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    with suppress(OSError):
        (folder / JOURNAL_FILE).unlink()


def _draw(evaluation: Evaluation, folder: Path) -> None:
    from battleship.arena import plots  # loads matplotlib

    players = evaluation.results.players
    if players[0].by_game:
        plots.series_curve(players, folder / "series.png")
    if not isinstance(evaluation.results, DuelResults):
        won = {r.name: r.turns[[game.finished for game in r.games]] for r in evaluation.records}
        plots.distributions(won, players[0].games, folder)


def _write_csv(file: Path, rows: Iterable[Sequence[object]]) -> None:
    with io.TextIOWrapper(file.open("wb"), "utf-8", "replace", newline="") as stream:
        csv.writer(stream).writerows([as_text(c) if type(c) is str else c for c in r] for r in rows)


def _game_rows(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    asked, waste = evaluation.results.adjustment is not None, evaluation.results.illegal == "waste"
    yield "player", "maps", "game", "turns", "finished", *["adjusted"] * asked, *["illegal"] * waste
    labels = map_labels(evaluation.map_sets)
    for record in evaluation.records:
        adjusted = np.round(record.adjusted, 4).tolist() or [None] * len(labels)
        for label, game, turns in zip(labels, record.games, adjusted, strict=True):
            more = *[turns] * asked, *[len(game.wasted)] * waste
            yield record.name, *label, game.turns, str(game.finished).lower(), *more


def duel_rows(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    """A header, and a row for each game of each pair. Turns count to the end of a side's board."""
    results = evaluation.results
    assert isinstance(results, DuelResults)
    yield "player", "opponent", "game", "first", "winner", "turns", "opponent_turns", "fault"
    labels = iter(map_labels(evaluation.map_sets))
    played = {(r.name, *next(labels)): game for r in evaluation.records for game in r.games}
    for pairing in results.pairings:
        sides = pairing.one, pairing.other
        for number in range(1, len(pairing.outcomes) + 1):
            games = {
                s: played[s, maps, number] for s, maps in zip(sides, pairing.maps, strict=True)
            }
            faults = results.fleet_faults(pairing, number)
            turns = [None if faults else game.turns for game in games.values()]
            faults = faults or [f"{s}, {game.fault}" for s, game in games.items() if game.fault]
            first, winner = sides[(number - 1) % 2], pairing.winner(number)
            yield *sides, number, first, winner, *turns, "; ".join(faults) or None


def _shot_rows(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    yield "player", "maps", "game", "turn", "x", "y", "phase", "chance", "best_chance"
    labels, width = map_labels(evaluation.map_sets), evaluation.results.rules.width
    for record in evaluation.records:
        for (maps, number), game, shots in zip(labels, record.games, record.shots, strict=True):
            where = record.name, maps, number
            for turn, (finishing, chance, best) in enumerate(shots.tolist()):
                y, x = divmod(game.cells[turn], width)
                phase = "finishing" if finishing else "hunting"
                yield *where, turn + 1, x, y, phase, f"{chance:.4f}", f"{best:.4f}"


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
