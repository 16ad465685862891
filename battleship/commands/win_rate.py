"""`battleship.win_rate`: a policy of the PettingZoo env against any player."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from battleship.arena.referee import Game, play_games
from battleship.arena.stats import rate_interval
from battleship.envs.duel_v0 import AGENTS, OTHER, DuelEnv
from battleship.game.board import Board
from battleship.game.placers import PlacerLike, generate_maps
from battleship.game.rules import is_whole
from battleship.game.strategy import Batched, Hosted
from battleship.players.names import PlayerLike, find_player
from battleship.players.placing import each_fleet, find_placer
from battleship.support.code import Code, CodeLike
from battleship.support.errors import BattleshipError, warn
from battleship.support.generators import global_generators_kept
from battleship.support.seeds import derive_seed

Act = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class WinRate:
    """How a policy's games ended. A draw counts as a game that it did not win."""

    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def rate(self) -> float:
        """The share of the games that the policy won."""
        return self.wins / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the rate."""
        return rate_interval(self.wins, self.games)

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"Won {self.rate:.1%} of {self.games:,} games (95% interval {low:.1%} to {high:.1%}), "
            f"drew {self.draws:,} and lost {self.losses:,}."
        )


def _action(returned: Any) -> int:
    try:
        return operator.index(returned)
    except TypeError:
        raise BattleshipError(
            f"The policy returned {returned!r:.60}, not a whole number."
        ) from None


def _play(env: DuelEnv, agent: str, policy: Act, attack: Callable[[Board], Game]) -> int | None:
    """The agent's reward, or None for a masked action.

    The opponent's shots depend on the agent's fleet alone, so the referee plays them beforehand.
    """
    shots: Iterator[int] | None = None
    while not env.terminations[agent]:
        if env.agent_selection == agent:
            if not env.allows(action := _action(policy(env.observe(agent)))):
                return None
            env.step(action)
            continue
        shots = shots or iter(attack(env.fleets[agent]).cells)
        if env.allows(cell := next(shots, -1)):
            env.step(cell)
        else:  # it repeats a shot, or has broken down
            env.end_turn()
    return int(env.rewards[agent])


@global_generators_kept()  # a class that plays in this process has them seeded for each game
def win_rate(
    policy: Act,
    opponent: PlayerLike = "density",
    games: int = 200,
    *,
    seed: int = 0,
    opponent_placer: PlacerLike = None,
    code: CodeLike = None,
    **env_arguments: Any,
) -> WinRate:
    """Play a policy of `duel_v0` against a player, and count its wins.

    The policy places its fleet and fires as it does in the env, and fires first in every other
    game. A masked action loses the game.

    Args:
        policy: A function from an agent's observation to its action. If it has a method `reset`,
            that is called before each game.
        opponent: Anything that `evaluate` takes: a name, a path, a run, a class or an instance.
        games: How many games to play.
        seed: Fixes the opponent's fleets and shots.
        opponent_placer: What hides the opponent's fleets. By default it is the opponent's own
            `place()`, or else the env's `placer`, or else the rules' placement.
        code: The files or objects of a checkpoint's own parts.
        **env_arguments: Those of `duel_v0.env` that the policy was trained with.

    Example:
        ```python
        print(battleship.win_rate(lambda seen: seen["action_mask"].argmax(), "density", games=20))
        ```
    """
    if not callable(policy):
        raise BattleshipError("A policy is a function from an observation to an action.")
    if not is_whole(games) or games < 1:
        raise BattleshipError(f"games must be a whole number of 1 or more, not {games!r}.")
    env, spec = DuelEnv(**env_arguments), find_player(opponent, code=Code.of(code))
    fleets: Sequence[Board | str]  # text says why the opponent gave no fleet
    if opponent_placer is None and spec.has_place(env.rules):
        seeds = [derive_seed("win-rate fleet", seed, index) for index in range(games)]
        fleets = list(each_fleet(spec, env.rules, seeds))
    else:
        placer = find_placer(opponent_placer or env_arguments.get("placer"), env.rules)
        fleets = generate_maps(games, seed, env.rules, "win-rate", placer)
    rewards: list[int | None] = []
    faults: list[str] = []

    def attack(fleet: Board) -> Game:
        [game] = play_games(player, [fleet], seed, first=len(rewards))
        faults.extend([game.fault] if game.fault else [])
        return game

    with ExitStack() as stack:
        made = spec.check(env.rules)
        if isinstance(made, Hosted) and made is not opponent:
            stack.callback(made.close)
        player = made if isinstance(made, Hosted | Batched) else spec  # those are slow to make
        for index, fleet in enumerate(fleets):
            if isinstance(fleet, str):
                faults.append(fleet)
                rewards.append(1)
                continue
            agent = AGENTS[index % 2]
            env.reset(derive_seed("win-rate", seed, index), {"fleets": {OTHER[agent]: fleet}})
            if hasattr(policy, "reset"):
                policy.reset()
            rewards.append(_play(env, agent, policy, attack))
    if masked := rewards.count(None):
        warn(f"The policy lost {masked:,} games by an action that its action_mask rules out.")
    if faults:
        warn(f"The opponent broke down in {len(faults):,} games. The first: {faults[0]}")
    return WinRate(rewards.count(1), rewards.count(0), rewards.count(-1) + masked)
