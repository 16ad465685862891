"""Rewards: a sum of named, weighted terms."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from battleship.support.errors import BattleshipError, unknown
from battleship.support.schema import parse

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

RewardLike = Reward | str | Mapping[str, Any]


def as_reward(reward: RewardLike) -> Reward:
    """A preset by name, or a mapping of the fields that differ from `shaped`."""
    if isinstance(reward, Reward):
        return reward
    if isinstance(reward, Mapping):
        return parse(Reward, asdict(Reward()) | dict(reward))
    if reward not in PRESETS:
        raise unknown("reward", reward, PRESETS)
    return PRESETS[reward]
