"""Rewards: functions of a step's events. The built-in one is a sum of named, weighted terms."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from battleship.envs.engine import PLAYING, Engine
from battleship.envs.events import IDLE, Integers, Step
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.parts import Part, as_part
from battleship.support.schema import parse

if TYPE_CHECKING:
    from battleship.envs.foresight import Foresight, Odds

Floats = NDArray[np.float64]

TERMS = ("turn", "hit", "sink", "repeat", "proximal", "win", "potential")


@dataclass(frozen=True)
class Reward:
    """The weight of each term. The defaults are `hits`: a game returns 17 minus its turns.

    `potential` weighs the misses still to come before a shot, less those after it, by the frozen
    `luck.Value`. That is potential-based shaping (Ng, Harada and Russell, 1999): over a whole game
    it adds the same to every return.

    With `luck_free`, each term pays its mean over the results that the shot could have had.
    """

    turn: float = -1.0  # each shot
    hit: float = 1.0  # a first hit on a ship's cell, sinking or not
    sink: float = 0.0  # an announced sink
    repeat: float = 0.0  # a shot at a cell already fired at
    proximal: float = 0.0  # on a fresh shot, for each of its 8 neighbours that counts
    win: float = 0.0  # the last hit
    near: Literal["hits", "shots"] = "hits"  # which neighbours count for proximal
    turn_on_repeat: bool = True  # whether a repeat pays `turn` as well as `repeat`
    win_per_turn: bool = False  # divide `win` by the game's turns
    potential: float = 0.0
    luck_free: bool = False

    def __post_init__(self) -> None:
        for term in TERMS:
            if not math.isfinite(getattr(self, term)):
                raise BattleshipError(f"reward.{term} must be a finite number.")

    def __call__(self, step: Step, odds: "Odds | None" = None) -> dict[str, Floats]:
        """What each term but the potential pays: for the shot's result, or else by its `odds`."""
        result, fresh = odds or step, ~step.repeat
        neighbours: Any = 0
        if self.proximal:
            neighbours = step.hits_around if self.near == "hits" else step.shots_around
        amounts: dict[str, Any] = {
            "turn": fresh | self.turn_on_repeat,
            "hit": result.hit,
            "sink": result.sink,
            "repeat": step.repeat,
            "proximal": fresh * neighbours,
            "win": result.won / np.maximum(step.turn, 1) if self.win_per_turn else result.won,
        }
        return {term: float(getattr(self, term)) * amount for term, amount in amounts.items()}

    def __str__(self) -> str:
        weights = [f"{term} {getattr(self, term):g}" for term in TERMS if getattr(self, term)]
        luck = "without the luck" if self.luck_free else "with the luck left in"
        return f"{', '.join(weights) or 'nothing'}, {luck}"


PRESETS = {
    "hits": Reward(),
    "shaped": Reward(potential=1.0, luck_free=True),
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
    """A preset's name, a mapping of the fields that differ from `hits`, or a user's part."""
    if isinstance(reward, Mapping) and "name" not in reward:
        reward = parse(Reward, asdict(Reward()) | dict(reward))
    if type(reward) is Reward:
        return Part("reward", "terms", reward)
    return as_part("reward", reward, PRESETS)


def why_no_value(rules: Rules) -> str | None:
    """Why no potential can be paid under these rules, or None if one can."""
    from battleship import luck

    try:
        luck.seconds_to_learn(rules)
    except luck.Unavailable as reason:
        return str(reason)
    return None


def _what_holds(reward: Reward, name: str, engine: Engine) -> Reward:
    """`shaped` drops what cannot hold in these games. Any other reward is refused for it."""
    if reward.potential and (reason := why_no_value(engine.rules)):
        if name != "shaped":
            raise BattleshipError(
                f"These rules have no value, so reward.potential must be 0. {reason}"
            )
        reward = replace(reward, potential=0.0)
    if reward.luck_free and not engine.map_source.follows_the_rules:
        if name != "shaped":
            raise BattleshipError(
                "reward.luck_free pays by the odds of the rules' own placement, which these maps "
                "don't follow. Set it to false."
            )
        reward = replace(reward, luck_free=False)
    return reward


class Paymaster:
    """Fires an engine's shots and pays for them. It checks what a user's reward returns."""

    def __init__(self, reward: RewardLike, engine: Engine) -> None:
        self._part, self._engine = as_reward(reward), engine
        self._function: Any = self._part.function(rules=engine.rules)
        self.names: tuple[str, ...] = ()  # of the terms, once a step has been paid
        self._table: Floats | None = None
        self._foresight: Foresight | None = None
        if not isinstance(self._function, Reward):
            return
        self._function = paid = _what_holds(self._function, self._part.name, engine)
        if paid.potential or paid.luck_free:
            from battleship.envs import foresight  # compiled code that other rewards don't need

            self._foresight = foresight.Foresight(
                engine.histories, bool(paid.potential), paid.luck_free
            )
        elif type(paid) is Reward and not (paid.proximal or paid.win_per_turn):
            # It depends on the event alone, so it is worked out once for each.
            every = np.arange(2 * IDLE, dtype=np.uint8)
            self._table = self._terms(Step(Histories(engine.rules, len(every)), every))
            self._totals = self._table.sum(axis=1)
            self._total_list = self._totals.tolist()

    def _paid_for(self, step: Step) -> Mapping[str, Any]:
        reward, foresight = self._function, self._foresight
        if foresight is None:
            with self._part.blamed():
                paid = reward(step)
            return paid if isinstance(paid, Mapping) else {"own": paid}
        terms = reward(step, foresight.odds) if reward.luck_free else reward(step)
        if reward.potential:
            terms["potential"] = reward.potential * foresight.potential()
        return terms

    def _terms(self, step: Step) -> Floats:
        terms = self._paid_for(step)
        self.names = self.names or tuple(terms)
        if not terms or terms.keys() != set(self.names):
            raise self._part.fault(f"returned the terms {[*terms]}, after {[*self.names]}.")
        columns = [self._part.numbers(terms[name], np.float64) for name in self.names]
        for column in columns:
            if column.shape != step.events.shape:
                wanted = f"one reward a game, {step.events.shape}"
                raise self._part.fault(f"returned the shape {column.shape}, not {wanted}.")
        return np.where((step.events & IDLE)[:, None], 0.0, np.stack(columns, axis=1))

    def fire_by_term(self, cells: Integers) -> tuple[NDArray[np.uint8], Floats]:
        """Take a turn in each unfinished game. Returns the events, and what [game, term] pays."""
        engine = self._engine
        if self._foresight:
            engine.check_cells(cells)
            self._foresight.before_shots(np.flatnonzero(engine.status == PLAYING), cells)
        events = engine.fire(cells)
        if self._table is None:
            return events, self._terms(Step(engine.histories, events))
        return events, self._table[events]

    def fire(self, cells: Integers) -> tuple[NDArray[np.uint8], Floats]:
        """The same, with each game's whole reward."""
        if self._table is None:
            events, terms = self.fire_by_term(cells)
            return events, terms.sum(axis=1)
        events = self._engine.fire(cells)
        return events, self._totals[events]

    def fire_alone(self, cell: int) -> tuple[int, float]:
        """`fire` for a single game, where it can do without the cost of arrays."""
        if self._table is None:
            self._engine.check_cell(cell)
            events, rewards = self.fire(np.array([cell]))
            return events.item(), rewards.item()
        event = self._engine.fire_alone(cell)
        return event, self._total_list[event]
