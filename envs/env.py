"""The Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from battleship.envs.engine import FINISHED, Engine
from battleship.envs.events import CAPPED, IDLE, REPEATED, SANK, STRUCK, WON
from battleship.envs.map_source import MapsLike
from battleship.envs.observations import Observer, ObsLike
from battleship.envs.planes import Planes
from battleship.envs.rewards import Paymaster, RewardLike
from battleship.game.placers import PlacerLike
from battleship.game.rules import CONTEST, HIT, MISS, SINK, RulesLike, as_rules
from battleship.support.errors import BattleshipError, unknown

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}
_FIRST = np.arange(1)


def _result(event: int) -> int:
    return SINK if event & SANK else HIT if event & STRUCK else MISS


def checked_render_mode(mode: str | None) -> str | None:
    """The mode, if it is one that the envs can draw."""
    if mode is not None and mode not in METADATA["render_modes"]:
        raise unknown("render_mode", mode, METADATA["render_modes"])
    return mode


class BattleshipEnv(gymnasium.Env[Planes, Any]):
    """One game of Battleship.

    Action: the cell `x + width * y`. A repeat is legal and wastes a turn; the unfired cells are
    in `info["action_mask"]` (int8) and `action_masks()` (bool).
    Observation: float32 planes [plane, y, x] or a vector, chosen by `obs`: a name or a function.
    Reward: a preset's name, a `Reward`, a mapping of the terms that differ from `hits`, or a
    function of the step.
    End: terminated when every ship cell is hit, truncated at `rules.turn_cap`.
    Maps: dealt by `placer` or by the rules; or those of `maps` (a file or boards) in order, where a
    seed goes back to the first.
    `info["result"]` is the shot's `Result`, as a number.
    Under `sinks=hits`, `info["ship"]` is the ship that the shot named, or -1.
    `render()` hides the ships unless `reveal` is set.
    A copy of the env holds the true map. To plan honestly, `reset` it to the history so far.
    """

    metadata = METADATA

    def __init__(
        self,
        rules: RulesLike = CONTEST,
        obs: ObsLike = "raw",
        reward: RewardLike = "hits",
        maps: MapsLike = None,
        render_mode: str | None = None,
        reveal: bool = False,
        placer: PlacerLike = None,
    ) -> None:
        self.rules, self.reveal = as_rules(rules), reveal
        self.render_mode = checked_render_mode(render_mode)
        self._engine = Engine(1, self.rules, maps, placer=placer)
        self._observer = Observer(obs, self._engine.histories)
        self._paymaster = Paymaster(reward, self._engine)
        self._mask = np.ones(self.rules.cells, dtype=np.int8)
        # Each event's result, which is quicker than `_info`; 0 where the event doesn't tell all.
        self._results = [
            0 if event & REPEATED or self.rules.sinks == "hits" else _result(event)
            for event in range(IDLE)
        ]
        self._seeded_by: np.random.Generator | None = None  # what the maps' seed came from
        self.observation_space = self._observer.space
        self.action_space = Discrete(self.rules.cells)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        """Start a game on the next map, or on the board in `options["map"]`, after its shots.

        With `options["history"]`, a list of shots, the game starts after them. Unless a map is
        given too, it is drawn from their posterior.
        """
        super().reset(seed=seed)
        if self.np_random is not self._seeded_by:
            self._seeded_by = self.np_random
            self._engine.map_source.seed(self._seeded_by.integers(2**63))
        self._engine.reset_with(_FIRST, options)
        self._mask[:] = self._engine.unfired()[0]
        return self._observer.observe()[0], self._info()

    def step(self, action: Any) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        """Fire at one cell."""
        try:
            cell = action.__index__()
        except (AttributeError, TypeError):
            raise BattleshipError(f"An action is a cell's number, not {action!r}.") from None
        event, reward = self._paymaster.fire_alone(cell)
        if event == IDLE:
            return self._after_the_end()
        self._mask[cell] = 0
        planes, result = self._observer.observe()[0], self._results[event]
        info = {"action_mask": self._mask.copy(), "result": result} if result else self._info()
        return planes, reward, event & WON != 0, event & CAPPED != 0, info

    def _after_the_end(self) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        """A won game stays won, with a warning, as in Gymnasium's own envs."""
        if self._seeded_by is None or self._engine.status[0] != FINISHED:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() first.")
        gymnasium.logger.warn("The game is won, so step() does nothing. Call reset().")
        return self._observer.observe()[0], 0.0, True, False, self._info()

    def _info(self) -> dict[str, Any]:
        histories = self._engine.histories
        info = {"action_mask": self._mask.copy(), "result": int(histories.last_result[0])}
        if self.rules.sinks == "hits":
            info["ship"] = int(histories.names[0, histories.last_cell[0]])
        return info

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each cell not yet fired at."""
        return self._mask.astype(np.bool_)

    def render(self) -> Any:
        """The board as text or as a picture, by `render_mode`."""
        return self._engine.render(0, self.render_mode, self.reveal)
