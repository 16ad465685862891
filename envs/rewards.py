"""Rewards: functions of a step's events. The built-in one is a sum of named, weighted terms."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from battleship.envs.events import IDLE, Step
from battleship.game.histories import Histories
from battleship.support.errors import BattleshipError
from battleship.support.parts import Part, as_part
from battleship.support.schema import parse

Floats = NDArray[np.float64]

TERMS = ("turn", "hit", "sink", "repeat", "proximal", "win")


@dataclass(frozen=True)
class Reward:
    """The weight of each term. The defaults are `shaped`: a game returns 17 minus its turns."""

    turn: float = -1.0  # each shot
    hit: float = 1.0  # a first hit on a ship's cell, sinking or not
    sink: float = 0.0  # an announced sink
    repeat: float = 0.0  # a shot at a cell already fired at
    proximal: float = 0.0  # on a fresh shot, for each of its 8 neighbours that counts
    win: float = 0.0  # the last hit
    near: Literal["hits", "shots"] = "hits"  # which neighbours count for proximal
    turn_on_repeat: bool = True  # whether a repeat pays `turn` as well as `repeat`
    win_per_turn: bool = False  # divide `win` by the game's turns

    def __post_init__(self) -> None:
        for term in TERMS:
            if not math.isfinite(getattr(self, term)):
                raise BattleshipError(f"reward.{term} must be a finite number.")

    def __call__(self, step: Step) -> dict[str, Floats]:
        """What each term pays."""
        fresh, near = ~step.repeat, 0
        if self.proximal:
            near = step.hits_around if self.near == "hits" else step.shots_around  # type: ignore[assignment]
        amounts: dict[str, Any] = {
            "turn": fresh | self.turn_on_repeat,
            "hit": step.hit,
            "sink": step.sink,
            "repeat": step.repeat,
            "proximal": fresh * near,
            "win": step.won / np.maximum(step.turn, 1) if self.win_per_turn else step.won,
        }
        return {term: float(getattr(self, term)) * amounts[term] for term in TERMS}


PRESETS = {
    "shaped": Reward(),
    "sparse": Reward(hit=0.0),
    # Design 1 of github.com/rshnn/battleship.
    "classic": Reward(
        hit=5.0,
        repeat=-10.0,
        proximal=10.0,
        win=1000.0,
        near="shots",
        turn_on_repeat=False,
        win_per_turn=True,
    ),
}

RewardLike = Reward | str | Mapping[str, Any] | Callable[..., Any] | Part


def as_reward(reward: RewardLike) -> Part:
    """A preset's name, a mapping of the fields that differ from `shaped`, or a user's part."""
    if isinstance(reward, Mapping) and "name" not in reward:
        reward = parse(Reward, asdict(Reward()) | dict(reward))
    return as_part("reward", reward, PRESETS)


class RewardFunction:
    """Pays a reward for each step of some games, and checks what a user's part returns."""

    def __init__(self, reward: RewardLike, histories: Histories) -> None:
        self._part, self._histories = as_reward(reward), histories
        self._function = self._part.function(rules=histories.rules)
        self.names: tuple[str, ...] = ()  # of the terms, once a step has been paid
        self._table: Floats | None = None
        paid = self._part.target
        if type(paid) is Reward and not (paid.proximal or paid.win_per_turn):
            # It depends on the event alone, so it is worked out once for each.
            every = np.arange(2 * IDLE, dtype=np.uint8)
            self._table = self._terms(Step(Histories(histories.rules, len(every)), every))
            self._totals = self._table.sum(axis=1)
            self._total_list = self._totals.tolist()

    def _terms(self, step: Step) -> Floats:
        with self._part.blamed():
            paid = self._function(step)
        terms = paid if isinstance(paid, Mapping) else {"own": paid}
        self.names = self.names or tuple(terms)
        if not terms or terms.keys() != set(self.names):
            raise self._part.fault(f"returned the terms {[*terms]}, after {[*self.names]}.")
        columns = [self._part.numbers(terms[name], np.float64) for name in self.names]
        for column in columns:
            if column.shape != step.events.shape:
                wanted = f"one reward a game, {step.events.shape}"
                raise self._part.fault(f"returned the shape {column.shape}, not {wanted}.")
        return np.where((step.events & IDLE)[:, None], 0.0, np.stack(columns, axis=1))

    def terms(self, events: NDArray[np.uint8]) -> Floats:
        """What each [game, term] pays for the step that has just been taken."""
        if self._table is None:
            return self._terms(Step(self._histories, events))
        return self._table[events]

    def pay(self, events: NDArray[np.uint8]) -> Floats:
        """Each game's reward."""
        return self.terms(events).sum(axis=1) if self._table is None else self._totals[events]

    def pay_alone(self, event: int) -> float:
        """`pay` for a single game."""
        if self._table is None:
            return self.pay(np.array([event], dtype=np.uint8)).item()
        return self._total_list[event]


class EpisodeReturns:
    """Pays, and keeps each game's return by term."""

    def __init__(self, reward: RewardLike, histories: Histories) -> None:
        self._reward = RewardFunction(reward, histories)
        self.sums = np.zeros((len(histories), len(self._reward.names)))

    def pay(self, events: NDArray[np.uint8]) -> Floats:
        """Each game's reward."""
        terms = self._reward.terms(events)
        self.sums = self.sums + terms if self.sums.shape == terms.shape else terms
        return terms.sum(axis=1)

    def close(self, games: NDArray[np.int64]) -> list[dict[str, float]]:
        """These games' returns, which then start again from 0."""
        rows, self.sums[games] = self.sums[games].tolist(), 0
        return [dict(zip(self._reward.names, row, strict=False)) for row in rows]
