"""The whole game for two agents, as a PettingZoo AEC env: place a fleet, then fire in turn."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from battleship.envs.fleet_placement import FleetPlacement
from battleship.envs.observations import Observer, ObsLike
from battleship.envs.single import METADATA, checked_render_mode
from battleship.game import drawing
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.placers import PlacerLike, as_placer, generate_maps
from battleship.game.rules import CONTEST, MISS, SINK, RulesLike, as_rules
from battleship.support.errors import BattleshipError

__all__ = ["DuelEnv", "env", "raw_env"]

AGENTS = ("player_0", "player_1")
OTHER = dict(zip(AGENTS, reversed(AGENTS), strict=True))


class DuelEnv(AECEnv):
    """The agents place their ships in turn, and then `player_0` fires first.

    Action: a cell `x + width * y` to fire at; or a ship's lowest, leftmost cell, plus the number of
    cells if it stands upright. Only what `action_mask` allows is legal.
    Observation: `observation`, the planes of `obs` for the agent's own shots; `ships`, [y, x] with
    its own ships' numbers from 1; `incoming`, [y, x] with the results of the other's shots; and
    `placing`, the length of its next ship, or 0 once all are placed.
    Reward: 1 for the winner and -1 for the loser.
    With a `placer`, that hides both fleets and there is no placement phase.
    """

    metadata: ClassVar[dict[str, Any]] = METADATA | {"name": "duel_v0", "is_parallelizable": False}

    def __init__(
        self,
        rules: RulesLike = CONTEST,
        extra_shot: bool = False,
        obs: ObsLike = "raw",
        placer: PlacerLike = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self.rules = rules = as_rules(rules)
        self.extra_shot, self.render_mode = extra_shot, checked_render_mode(render_mode)
        self.possible_agents = list(AGENTS)
        self._placer = None if placer is None else as_placer(placer, rules)
        self._rng = np.random.default_rng()
        self._shots = {agent: Histories(rules, 1) for agent in AGENTS}
        self._observers = {agent: Observer(obs, self._shots[agent]) for agent in AGENTS}
        self.observation_spaces = {agent: self._fields(agent) for agent in AGENTS}
        self.action_spaces = {agent: Discrete(2 * rules.cells) for agent in AGENTS}

    def _fields(self, agent: str) -> Dict:
        rules, board = self.rules, (self.rules.height, self.rules.width)
        return Dict(
            observation=self._observers[agent].space,
            action_mask=Box(0, 1, (2 * rules.cells,), np.int8),
            ships=Box(0, len(rules.fleet), board, np.int8),
            incoming=Box(0, SINK, board, np.int8),
            placing=Box(0, max(rules.fleet), (1,), np.int8),
        )

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. The seed matters only to a placer."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents, self.agent_selection = list(AGENTS), AGENTS[0]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(AGENTS, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(AGENTS, False) for _ in range(2))
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        for shots in self._shots.values():
            shots.clear(0)
        self._placing, self._fleets = dict[str, FleetPlacement](), dict[str, Board]()
        if self._placer:
            dealt = generate_maps(
                2, int(self._rng.integers(2**63)), self.rules, "duel", self._placer
            )
            self._fleets = dict(zip(AGENTS, dealt, strict=True))
        else:
            self._placing = {agent: FleetPlacement(self.rules) for agent in AGENTS}

    def _mask(self, agent: str) -> NDArray[np.int8]:
        if agent in self._placing:
            return self._placing[agent].mask()
        return np.pad(self._shots[agent].results[0] == 0, (0, self.rules.cells)).astype(np.int8)

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        """Only the results of an agent's own shots depend on the other's ships."""
        placement, ships = (
            self._placing.get(agent),
            np.zeros((self.rules.height, self.rules.width), np.int8),
        )
        for number, ship in enumerate((placement or self._fleets[agent]).ships, start=1):
            for x, y in ship.cells:
                ships[y, x] = number
        return {
            "observation": self._observers[agent].observe()[0],
            "action_mask": self._mask(agent),
            "ships": ships,
            "incoming": self._shots[OTHER[agent]].results.reshape(ships.shape).copy(),
            "placing": np.array([placement.length if placement else 0], dtype=np.int8),
        }

    def step(self, action: Any) -> None:
        """Place a ship or fire, for `agent_selection`."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if not (self.action_spaces[agent].contains(action) and self._mask(agent)[action]):
            raise BattleshipError(f"The action {action!r} is not in {agent}'s action_mask.")
        again = False
        if placement := self._placing.get(agent):
            placement.place(int(action))
            if not placement.length:
                self._fleets[agent] = self._placing.pop(agent).board()
        else:
            again = self._fire(agent, int(action))
        self.agent_selection = agent if again else OTHER[agent]

    def _fire(self, agent: str, cell: int) -> bool:
        """Take a shot, and say whether it earns another."""
        target, (y, x) = self._fleets[OTHER[agent]], divmod(cell, self.rules.width)
        result = target.fire(x, y)
        self._shots[agent].add(0, cell, result, target.history[-1].sunk)
        if target.won:
            self.rewards = {agent: 1.0, OTHER[agent]: -1.0}
            self.terminations = dict.fromkeys(AGENTS, True)
            self._accumulate_rewards()
        return self.extra_shot and result != MISS and not target.won

    def render(self) -> Any:
        """Each agent's shots, with no ships shown: as text, or as one picture."""
        histories = {agent: shots.shots(0) for agent, shots in self._shots.items()}
        if self.render_mode == "ansi":
            boards = (f"{a}\n{drawing.as_text(self.rules, h, {})}" for a, h in histories.items())
            return "\n\n".join(boards)
        if self.render_mode == "rgb_array":
            images = (drawing.as_image(self.rules, h, {}) for h in histories.values())
            return np.hstack([np.asarray(image) for image in images])
        return None

    def close(self) -> None:
        """There is nothing to release."""


raw_env = DuelEnv


def env(rules: RulesLike = CONTEST, extra_shot: bool = False, **options: Any) -> AECEnv:
    """`DuelEnv` in the wrappers of PettingZoo's classic games: a masked action ends it with -1."""
    game = wrappers.TerminateIllegalWrapper(DuelEnv(rules, extra_shot, **options), -1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(game))
