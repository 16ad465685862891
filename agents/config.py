"""The typed settings of a training run. configs/ holds their values and says what each does."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from battleship.envs.observations import observer_class
from battleship.envs.rewards import Reward
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class NetworkConfig:
    name: Literal["span", "line", "cnn", "mlp"]
    channels: Annotated[int, Field(ge=1, le=4096)]
    layers: Annotated[int, Field(ge=1, le=32)]
    heads: Annotated[int, Field(ge=1, le=16)] = 1


@dataclass(frozen=True)
class ObsConfig:
    name: str

    def __post_init__(self) -> None:
        observer_class(self.name)


@dataclass(frozen=True, kw_only=True)
class Learning:
    """What the three methods share."""

    envs: Count
    minibatch: Annotated[int, Field(ge=2)]
    optimiser: Literal["soap", "adam"]
    learning_rate: Rate
    max_grad_norm: Rate
    gamma: Share
    occupancy_weight: Weight
    occupancy_gain: Weight


@dataclass(frozen=True, kw_only=True)
class OnPolicy(Learning):
    rollout: Count
    epochs: Rate
    gae_lambda: Share
    value_weight: Weight

    def __post_init__(self) -> None:
        if self.envs * self.rollout < 2:
            raise BattleshipError("agent.envs times agent.rollout must be 2 or more.")


@dataclass(frozen=True, kw_only=True)
class PPOConfig(OnPolicy):
    name: Literal["ppo"] = "ppo"
    clip: Rate
    entropy: Weight


@dataclass(frozen=True, kw_only=True)
class DistillConfig(OnPolicy):
    name: Literal["distill"] = "distill"
    teacher: str
    sharpness: Rate


@dataclass(frozen=True, kw_only=True)
class DQNConfig(Learning):
    name: Literal["dqn"] = "dqn"
    buffer: Count
    warmup: Count
    replay_ratio: Rate
    n_step: Count
    double: bool
    dueling: bool
    target_every: Count
    epsilon_start: Share
    epsilon_end: Share
    epsilon_share: Share

    def __post_init__(self) -> None:
        if self.buffer < self.envs * (self.n_step + 1):
            raise BattleshipError("agent.buffer must hold n_step + 1 steps of every env.")


@dataclass(frozen=True)
class Stage:
    """An easier game that takes `share` of the steps before the real one."""

    width: int
    height: int
    fleet: tuple[int, ...]
    share: Share


@dataclass(frozen=True)
class Validation:
    games: Annotated[int, Field(ge=2)]
    times: Count


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    agent: Annotated[PPOConfig | DQNConfig | DistillConfig, Field(discriminator="name")]
    network: NetworkConfig
    reward: Reward
    obs: ObsConfig
    env: Rules
    steps: Count
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    actions: Literal["cell", "xy", "window"]
    mask: bool
    symmetry: bool
    frozen_map: bool
    reveal: bool
    curriculum: tuple[Stage, ...]
    validation: Validation
    init: str | None
    out: str | None
    device: str
    threads: Count | None
    save_seconds: Weight
    # Stored configs may lack the later keys, so each needs a default that changes nothing.
    expected_hits: bool = False

    def __post_init__(self) -> None:
        plain = self.actions == "cell" and self.mask
        if self.agent.name != "ppo" and not plain:
            raise BattleshipError(f"agent={self.agent.name} needs actions=cell and mask=true.")
        if self.actions == "xy" and (self.mask or self.network.name != "mlp"):
            raise BattleshipError("actions=xy needs mask=false and network=mlp.")
        if self.actions == "window" and not self.mask:
            raise BattleshipError("actions=window needs mask=true.")
        if self.curriculum and self.network.name == "mlp":
            raise BattleshipError("An MLP fits one board size. A curriculum needs another network.")
        if sum(stage.share for stage in self.curriculum) >= 1:
            raise BattleshipError("The curriculum's shares must add up to less than 1.")
        self.stages()

    def stages(self) -> list[tuple[Rules, int]]:
        """Each stage's rules and the step at which it ends. The last is the real game."""
        stages, done, env = [], 0.0, self.env
        for stage in self.curriculum:
            done += stage.share
            rules = Rules(
                stage.width, stage.height, stage.fleet, env.touching, env.sinks, env.placement
            )
            stages.append((rules, round(done * self.steps)))
        return [*stages, (env, self.steps)]
