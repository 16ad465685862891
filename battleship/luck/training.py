"""Learning a value from nothing, on the games of a strong player.

How long to learn is set by counting work, and never by the clock, so that the same rules always
give the same value. A unit of work is about a millisecond.
"""

from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import estimate, full_estimate
from battleship.belief.placements import Floats, placements, position_of
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.placers import generate_maps
from battleship.game.rules import UNKNOWN, Rules
from battleship.luck import network
from battleship.luck.adjusting import review
from battleship.luck.chances import BLOCK, Unavailable, positions_of, sampling_for
from battleship.luck.features import Features, count_features
from battleship.luck.learner import Learner
from battleship.luck.value import Value
from battleship.search.hunting import cell_chances, lattice_scores
from battleship.support.console import Progress
from battleship.support.seeds import derive_seed

SAMPLES = 24
KEPT, BATCH = 3000, 8  # games: in the replay buffer, and in one step
RATE, DECAY = 4e-3, 0.8
WOBBLE = 0.15  # the most noise on the player's scores, so that it meets others' positions too
WORK, PILOT_WORK, PILOT_GAMES = 35_000, 1500, 20
MOST_GAMES, FEWEST_GAMES = 3000, 100
GAME_WORK_PER_REPLAY, MOST_REPLAYS = 15, 8  # costly games are learned from more often


class _Game(NamedTuple):
    """The positions that each shot could have led to. Row 0 is the empty board."""

    features: Features  # [row, feature]
    chances: Floats  # [row]
    shots: NDArray[np.intp]  # [row] the shot that would have led there
    path: NDArray[np.intp]  # [shot] the row that it was fired from
    misses: Floats  # [shot] its chance of a miss


def play(hidden: Board, rng: np.random.Generator) -> list[int]:
    """The cells of one game by a greedy player or a lattice hunter, with a little noise."""
    rules, board = hidden.rules, hidden.fresh()
    table, game = placements(rules), Histories(rules, 1)
    position, cells = position_of(game), []
    score = lattice_scores if rng.random() < 0.5 else cell_chances
    noise = 1 + WOBBLE * rng.random() ** 2 * rng.random((8, rules.cells))
    while not board.won:
        scores = score(table, position, estimate(table, position, None)[0]) * noise[board.turns % 8]
        cell = int((scores - (position[0] != UNKNOWN)).argmax())
        cells.append(cell)
        board.fire(cell % rules.width, cell // rules.width)
        game.add(0, cell, *board.history[-1][2:])
    return cells


def _record(learner: Learner, board: Board, empty: Features, rng: np.random.Generator) -> _Game:
    outlook, outcomes = review(learner.value, board, play(board, rng), learner.random, SAMPLES)
    turns = np.arange(len(outcomes))
    kept = outlook.chances != 0
    kept[turns, outcomes] = True
    rows = kept.cumsum().reshape(kept.shape)
    return _Game(
        features=np.vstack([empty, outlook.features[kept]]),
        chances=np.append(0, outlook.chances[kept]),
        shots=np.append(0, kept.nonzero()[0]),
        path=np.append(0, rows[turns, outcomes][:-1]),
        misses=outlook.chances[:, 0].copy(),
    )


def _targets(value: Value, game: _Game, decays: Floats) -> Floats:
    values = value(game.features)
    errors = game.misses + np.bincount(game.shots, game.chances * values) - values[game.path]
    return values[game.path] + decays[: len(errors), : len(errors)] @ errors


def learn_value(
    rules: Rules, games: int, seed: int = 0, progress: Progress | None = None, replays: int = 1
) -> Value:
    """Learn by TD(lambda), with `replays` steps on remembered games after each new one."""
    rng = np.random.default_rng(derive_seed("value", seed))
    learner = Learner(Value(rules, network.fresh_weights(count_features(rules), seed)), seed)
    value, kept = learner.value, deque[_Game](maxlen=KEPT)
    empty, turns = value.features(Histories(rules, 1), [0]), np.arange(rules.cells)
    decays = np.triu(DECAY ** np.abs(turns - turns[:, None]))
    for done, board in enumerate(generate_maps(games, seed, rules, stream="value")):
        kept.append(_record(learner, board, empty, rng))
        learner.rate = RATE * (1 - done / games)
        for _ in range(replays):
            batch = [kept[index] for index in rng.integers(len(kept), size=BATCH)]
            learner.step(
                np.vstack([game.features[game.path] for game in batch]),
                np.concatenate([_targets(value, game, decays) for game in batch]),
            )
        if progress and (done % 20 == 0 or done + 1 == games):
            progress("learning a value", done + 1, games)
    return value


@lru_cache(maxsize=16)
def game_work(rules: Rules) -> float:
    """The work of playing and adjusting one game, which mostly goes on explaining the hits."""
    table, sampling, ships = placements(rules), sampling_for(rules), len(rules.fleet)
    draws = (BLOCK + SAMPLES) / sampling.fit
    each_shot = 0.05 + rules.cells / 8000 + len(table.kinds) / 20_000 + draws * ships / 200_000
    rng, work = np.random.default_rng(0), []
    for board in generate_maps(PILOT_GAMES, 0, rules, stream="pilot"):
        history = board.replay(play(board, rng)).history
        positions = positions_of(Histories.by_turn(history, rules), range(len(history)))
        found = (full_estimate(table, one, None, False) for one in zip(*positions, strict=True))
        explanations = sum(len(one.layouts) for one in found)
        work.append(1 + len(history) * each_shot + explanations * ships / 2000)
        if sum(work) > PILOT_WORK:
            break
    return sum(work) / len(work)


def training_size(rules: Rules) -> tuple[int, int]:
    """The games to learn from, and the replays for each. It may raise `Unavailable`."""
    work = game_work(rules)
    if work * FEWEST_GAMES > WORK:
        raise Unavailable(
            f"With {len(rules.fleet)} ships on a {rules.width}x{rules.height} board, the hits have "
            f"so many explanations that a game would take about {work / 1000:.1f} s to adjust."
        )
    enough = rules.cells * max(15, 0.3 * rules.cells)
    replays = min(1 + int(work / GAME_WORK_PER_REPLAY), MOST_REPLAYS)
    return int(min(enough, MOST_GAMES, WORK / work)), replays
