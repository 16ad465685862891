"""The phases of a run: a curriculum's easier games, the real game, and then the critic."""

from dataclasses import asdict, dataclass, replace
from itertools import accumulate

from battleship import luck
from battleship.agents.config import DistillConfig, DQNConfig, PPOConfig, TrainConfig
from battleship.envs.rewards import Reward
from battleship.game.rules import Rules
from battleship.support.console import progress_bar
from battleship.support.errors import warn


@dataclass(frozen=True)
class Phase:
    """A stretch of a run, with one way of learning."""

    number: int
    rules: tuple[Rules, ...]  # several take turns, a rollout each
    agent: PPOConfig | DQNConfig | DistillConfig
    end: int  # the step at which the next phase takes over
    schedule: tuple[int, int]  # the steps over which the learning rate rises and falls

    @property
    def has_critic(self) -> bool:
        """Whether the posterior critic teaches, in place of the reward."""
        return isinstance(self.agent, PPOConfig) and self.agent.critic == "posterior"


def _why_no_critic(config: TrainConfig) -> str | None:
    if config.map_keys:
        return f"It needs the rules' own maps, and {config.map_keys[0]} chooses others."
    if config.reveal:
        return "It knows nothing of revealed ships."
    try:
        with progress_bar() as bar:
            for rules in config.envs:
                luck.value_for(rules, bar)
    except luck.Unavailable as reason:
        return str(reason)
    return None


def _critic_phase(config: TrainConfig, number: int, after: int) -> Phase | None:
    """The critic's phase, if the run asks for one, is long enough and can have it."""
    agent = config.agent
    if not isinstance(agent, PPOConfig) or not agent.critic_phase or agent.critic == "posterior":
        return None
    changes = asdict(agent.critic_phase)
    if (start := after + changes.pop("start")) >= config.steps:
        return None
    if reason := _why_no_critic(config):
        warn(f"All the steps go to the first phase, and none to the critic. {reason}")
        return None
    changes["learning_rate"] = agent.learning_rate * changes.pop("rate_factor")
    agent = replace(agent, critic="posterior", occupancy_weight=0, weight_decay=0, **changes)
    return Phase(number, config.envs, agent, config.steps, (start, config.steps))


def plan_phases(config: TrainConfig) -> list[Phase]:
    """The run's phases, in order. All before the critic's share one learning-rate schedule."""
    shares = accumulate(stage.share for stage in config.curriculum)
    ends = [round(share * config.steps) for share in shares]
    critic = _critic_phase(config, len(ends) + 1, max(ends, default=0))
    ends.append(critic.schedule[0] if critic else config.steps)
    games = [*((rules,) for rules in config.curriculum_rules()), config.envs]
    phases = [
        Phase(number, rules, config.agent, ends[number], (0, ends[-1]))
        for number, rules in enumerate(games)
    ]
    return [*phases, critic] if critic else phases


def warn_if_reward_is_hidden(config: TrainConfig, phases: list[Phase]) -> None:
    """A researcher who compares rewards would see no difference, and should know why."""
    if config.reward == asdict(Reward()):
        return
    cures = {}
    if isinstance(config.agent, DistillConfig):
        cures["the teacher"] = "agent=ppo"
    if config.agent.occupancy_weight:
        cures["the occupancy head"] = "agent.occupancy_weight=0"
    if phases[0].has_critic:
        cures["the posterior critic"] = "agent.critic=network agent.critic_phase=null"
    elif phases[-1].has_critic:
        cures["the posterior critic"] = "agent.critic_phase=null"
    if cures:
        warn(
            f"This reward's effect will be hidden by {' and '.join(cures)}. "
            f"To learn from the reward alone, add: {' '.join(cures.values())}"
        )
