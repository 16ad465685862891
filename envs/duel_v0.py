"""The whole game for two agents, as a PettingZoo AEC env: place a fleet, then fire in turn."""

from collections.abc import Mapping
from math import inf
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from battleship.envs.engine import known_options
from battleship.envs.env import METADATA, checked_render_mode
from battleship.envs.fleet_placement import FleetPlacement
from battleship.envs.map_source import as_grids
from battleship.envs.observations import Observer, ObsLike
from battleship.game import drawing
from battleship.game.board import Board
from battleship.game.dealing import to_boards
from battleship.game.histories import Histories
from battleship.game.placers import PlacerLike, as_placer, generate_maps
from battleship.game.rules import CONTEST, MISS, SINK, RulesLike, as_rules, is_whole
from battleship.support.errors import BattleshipError

__all__ = ["DuelEnv", "env", "raw_env"]

AGENTS = ("player_0", "player_1")
OTHER = dict(zip(AGENTS, reversed(AGENTS), strict=True))


def _append(
    own: NDArray[Any], ships: NDArray[Any], incoming: NDArray[Any], placing: float
) -> NDArray[np.float32]:
    """Planes gain three planes, and a vector two flattened boards and one number."""
    if own.ndim == 1:
        return np.concatenate([own, ships, incoming, [placing]], axis=None, dtype=np.float32)
    return np.stack([*own, ships, incoming, np.full(ships.shape, placing)], dtype=np.float32)


class DuelEnv(AECEnv):
    """The agents place their ships in turn, and then `player_0` fires first.

    Action: a cell `x + width * y` to fire at; or a ship's lowest, leftmost cell, plus the number of
    cells if it stands upright. Only what `action_mask` allows is legal.
    Observation: `observation`, the planes of `obs` for the agent's own shots; `ships`, [y, x] with
    its own ships' numbers from 1; `incoming`, [y, x] with the results of the other's shots; and
    `placing`, the length of its next ship, or 0 once all are placed.
    Reward: 1 for the winner and -1 for the loser, or 0 for a draw.

    Args:
        rules: A preset's name, a mapping or a `Rules`.
        extra_shot: Whether a hit earns another shot.
        obs: How an agent sees its own shots, as in `BattleshipEnv`.
        placer: If given, it hides both fleets, and there is no placement phase.
        render_mode: `ansi` or `rgb_array`.
        max_turns: Each side's shots. Once both have used them, the game is a draw.
        merged: Whether `ships`, `incoming` and `placing` are appended to `observation`, each scaled
            to at most 1, in place of being fields of their own.
    """

    metadata: ClassVar[dict[str, Any]] = METADATA | {"name": "duel_v0", "is_parallelizable": False}

    def __init__(
        self,
        rules: RulesLike = CONTEST,
        extra_shot: bool = False,
        obs: ObsLike = "raw",
        placer: PlacerLike = None,
        render_mode: str | None = None,
        max_turns: int | None = None,
        merged: bool = False,
    ) -> None:
        super().__init__()
        if max_turns is not None and not (is_whole(max_turns) and max_turns >= 1):
            raise BattleshipError(f"max_turns is a whole number of 1 or more, not {max_turns!r}.")
        self.rules = rules = as_rules(rules)
        self.extra_shot, self.render_mode = extra_shot, checked_render_mode(render_mode)
        self.max_turns, self.merged = max_turns, merged
        self.possible_agents = list(AGENTS)
        self._placer = None if placer is None else as_placer(placer, rules)
        self._rng = np.random.default_rng()
        self._shots = {agent: Histories(rules, 1) for agent in AGENTS}
        self._observers = {agent: Observer(obs, self._shots[agent]) for agent in AGENTS}
        self.observation_spaces = {agent: self._fields(agent) for agent in AGENTS}
        self.action_spaces = {agent: Discrete(2 * rules.cells) for agent in AGENTS}

    def _fields(self, agent: str) -> Dict:
        rules, board = self.rules, (self.rules.height, self.rules.width)
        own, mask = self._observers[agent].space, Box(0, 1, (2 * rules.cells,), np.int8)
        if self.merged:
            zeros, ones = np.zeros(board), np.ones(board)
            low, high = _append(own.low, zeros, zeros, 0), _append(own.high, ones, ones, 1)
            return Dict(observation=Box(low, high), action_mask=mask)
        return Dict(
            observation=own,
            action_mask=mask,
            ships=Box(0, len(rules.fleet), board, np.int8),
            incoming=Box(0, SINK, board, np.int8),
            placing=Box(0, max(rules.fleet), (1,), np.int8),
        )

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. The seed matters only to a placer.

        `options["fleets"]` maps an agent to a Board, which it then has in place of placing.
        """
        # PettingZoo's own API test passes an option that is called "options".
        options = {name: value for name, value in (options or {}).items() if name != "options"}
        given = known_options(options, ["fleets"]).get("fleets", {})
        if not isinstance(given, Mapping) or given.keys() - set(AGENTS):
            raise BattleshipError("fleets maps player_0, player_1 or both to a Board.")
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.fleets: dict[str, Board] = {}  # those that are placed; hidden from the other agent
        if self._placer:
            dealt = generate_maps(
                2, int(self._rng.integers(2**63)), self.rules, "duel", self._placer
            )
            self.fleets = dict(zip(AGENTS, dealt, strict=True))
        for agent, board in given.items():
            self.fleets[agent] = to_boards(as_grids([board], self.rules), self.rules)[0]
        self._placing = {a: FleetPlacement(self.rules) for a in AGENTS if a not in self.fleets}
        self.agents, self.agent_selection = list(AGENTS), next(iter(self._placing), AGENTS[0])
        self.rewards, self._cumulative_rewards = (dict.fromkeys(AGENTS, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(AGENTS, False) for _ in range(2))
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._turns_left = dict.fromkeys(AGENTS, self.max_turns or inf)
        for shots in self._shots.values():
            shots.clear(0)

    def _mask(self, agent: str) -> NDArray[np.int8]:
        if agent in self._placing:
            return self._placing[agent].mask()
        return np.pad(self._shots[agent].results[0] == 0, (0, self.rules.cells)).astype(np.int8)

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        """Only the results of an agent's own shots depend on the other's ships."""
        rules, placement = self.rules, self._placing.get(agent)
        ships = np.zeros((rules.height, rules.width), np.int8)
        for number, ship in enumerate((placement or self.fleets[agent]).ships, start=1):
            for x, y in ship.cells:
                ships[y, x] = number
        own, mask = self._observers[agent].observe()[0], self._mask(agent)
        incoming = self._shots[OTHER[agent]].results.reshape(ships.shape).copy()
        length = placement.length if placement else 0
        if self.merged:
            scaled = ships / len(rules.fleet), incoming / SINK, length / max(rules.fleet)
            return {"observation": _append(own, *scaled), "action_mask": mask}
        return {
            "observation": own,
            "action_mask": mask,
            "ships": ships,
            "incoming": incoming,
            "placing": np.array([length], dtype=np.int8),
        }

    def allows(self, action: Any) -> bool:
        """Whether the mask of `agent_selection` allows this action."""
        agent = self.agent_selection
        return bool(self.action_spaces[agent].contains(action) and self._mask(agent)[action])

    def step(self, action: Any) -> None:
        """Place a ship or fire, for `agent_selection`."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
        elif not self.allows(action):
            raise BattleshipError(f"The action {action!r} is not in {agent}'s action_mask.")
        elif agent in self._placing:
            self._place(agent, int(action))
        else:
            self._fire(agent, int(action))

    def _place(self, agent: str, action: int) -> None:
        self._placing[agent].place(action)
        if not self._placing[agent].length:
            self.fleets[agent] = self._placing.pop(agent).board()
        waiting = (each for each in (OTHER[agent], agent) if each in self._placing)
        self.agent_selection = next(waiting, AGENTS[0])

    def _fire(self, agent: str, cell: int) -> None:
        target, (y, x) = self.fleets[OTHER[agent]], divmod(cell, self.rules.width)
        result = target.fire(x, y)
        self._shots[agent].add(0, cell, result, target.history[-1].sunk)
        self.end_turn(again=self.extra_shot and result != MISS and not target.won)
        if target.won:
            self.rewards = {agent: 1.0, OTHER[agent]: -1.0}
            self.terminations = dict.fromkeys(AGENTS, True)
            self._accumulate_rewards()

    def end_turn(self, again: bool = False) -> None:
        """Use up a turn of `agent_selection`. In place of a `step`, this wastes the turn."""
        agent = self.agent_selection
        self._turns_left[agent] -= 1
        order = (agent, OTHER[agent]) if again else (OTHER[agent], agent)
        able = [each for each in order if self._turns_left[each]]
        self.agent_selection = (able or order)[0]
        if not able:
            self.terminations = dict.fromkeys(AGENTS, True)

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
