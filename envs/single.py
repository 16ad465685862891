"""`Battleship-v0`, in which `shaped` means `hits`. Stored datasets name this module and class."""

from typing import Any

from battleship.envs import env, vector
from battleship.envs.observations import ObsLike
from battleship.envs.rewards import RewardLike
from battleship.game.rules import CONTEST, RulesLike


def _as_in_v1(reward: RewardLike) -> RewardLike:
    return "hits" if reward in ("shaped", {"name": "shaped"}) else reward


class BattleshipEnv(env.BattleshipEnv):
    def __init__(
        self,
        rules: RulesLike = CONTEST,
        obs: ObsLike = "raw",
        reward: RewardLike = "shaped",
        **options: Any,
    ) -> None:
        super().__init__(rules, obs, _as_in_v1(reward), **options)


class BattleshipVectorEnv(vector.BattleshipVectorEnv):
    def __init__(self, num_envs: int = 1, reward: RewardLike = "shaped", **options: Any) -> None:
        super().__init__(num_envs, reward=_as_in_v1(reward), **options)
