"""The Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from battleship.envs.engine import CAPPED, PLAYING, WON, Engine, MapsLike
from battleship.envs.observations import Planes
from battleship.envs.rewards import RewardLike
from battleship.game.rules import CONTEST, UNKNOWN, Rules
from battleship.support.errors import BattleshipError, unknown

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}


def checked_render_mode(mode: str | None) -> str | None:
    """The mode, if it is one that the envs can draw."""
    if mode is not None and mode not in METADATA["render_modes"]:
        raise unknown("render_mode", mode, METADATA["render_modes"])
    return mode


class BattleshipEnv(gymnasium.Env[Planes, Any]):
    """One game of Battleship.

    Action: the cell `x + width * y`. A repeat is legal and wastes a turn; the unfired cells are
    in `info["action_mask"]` (int8) and `action_masks()` (bool).
    Observation: float32 planes [plane, y, x], chosen by `obs`.
    Reward: a preset's name, a `Reward`, or a mapping of the terms that differ from `shaped`.
    End: terminated when every ship cell is hit, truncated at `rules.turn_cap`.
    Maps: random, or those of `maps` (a file or boards) in order; a seed goes back to the first.
    `render()` hides the ships unless `reveal` is set.
    """

    metadata = METADATA

    def __init__(
        self,
        rules: Rules = CONTEST,
        obs: str = "raw",
        reward: RewardLike = "shaped",
        maps: MapsLike = None,
        render_mode: str | None = None,
        reveal: bool = False,
    ) -> None:
        self.rules, self.reveal = rules, reveal
        self.render_mode = checked_render_mode(render_mode)
        self._engine = Engine(1, rules, obs, reward, maps)
        self._cell = np.zeros(1, dtype=np.int64)
        self._seeded = False
        self.observation_space = self._engine.observer.space
        self.action_space = Discrete(rules.cells)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        """Start a game on the next map."""
        super().reset(seed=seed)
        if seed is not None or not self._seeded:
            self._engine.seed(self.np_random.integers(2**63))
            self._seeded = True
        self._engine.reset(np.arange(1))
        return self._engine.observer.observe()[0], self._info()

    def step(self, action: Any) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        """Fire at one cell."""
        engine = self._engine
        if engine.status.item() != PLAYING:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() first.")
        try:
            self._cell[0] = action.__index__()
        except (AttributeError, TypeError, OverflowError):
            raise BattleshipError(f"An action is a cell's number, not {action!r}.") from None
        reward = engine.fire(self._cell)[0].item()
        status = engine.status.item()
        return engine.observer.observe()[0], reward, status == WON, status == CAPPED, self._info()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().view(np.int8)}

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each cell not yet fired at."""
        return self._engine.histories.results[0] == UNKNOWN

    def render(self) -> Any:
        """The board as text or as a picture, by `render_mode`."""
        return self._engine.render(0, self.render_mode, self.reveal)
