"""The typed settings of a training run. configs/ holds their values and says what each does."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from battleship.agents.parts import Choice
from battleship.envs.rewards import Reward
from battleship.game.placers import names_code
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse

Count = Annotated[int, Field(ge=1, le=10**15)]
Size = Annotated[int, Field(ge=1, le=2**20)]
Ratio = Annotated[float, Field(gt=0, le=10_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class Learning:
    """What the three methods share."""

    envs: Size
    minibatch: Annotated[int, Field(ge=2, le=2**20)]
    optimiser: Literal["soapw", "soap", "adamw", "adam"]
    learning_rate: Rate
    max_grad_norm: Rate
    gamma: Share
    occupancy_weight: Weight
    occupancy_gain: Weight
    weight_decay: Share = 0.03  # soapw and adamw alone use it
    own: Choice | None = None  # a user's subclass of the method


@dataclass(frozen=True, kw_only=True)
class OnPolicy(Learning):
    rollout: Size
    epochs: Ratio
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
    critic: Literal["network", "posterior"] = "network"
    luck_free: bool = True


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
    replay_ratio: Ratio
    n_step: Annotated[int, Field(ge=1, le=1000)]
    double: bool
    dueling: bool
    target_every: Count
    epsilon_start: Share
    epsilon_end: Share
    epsilon_share: Share

    def __post_init__(self) -> None:
        if self.buffer < self.envs * (self.n_step + 1):
            raise BattleshipError("agent.buffer must hold n_step + 1 steps of every env.")


METHODS: dict[str, type[Learning]] = {"ppo": PPOConfig, "dqn": DQNConfig, "distill": DistillConfig}


@dataclass(frozen=True)
class Stage:
    """An easier game that takes `share` of the steps before the real one."""

    width: int
    height: int
    fleet: tuple[int, ...]
    share: Share


@dataclass(frozen=True)
class Validation:
    games: Annotated[int, Field(ge=2, le=1_000_000)]
    times: Count
    adjust: bool = False


@dataclass(frozen=True)
class SelfPlay:
    games: Annotated[int, Field(ge=2, le=1_000_000)]
    rate: Share
    decay: Share
    bias: Share


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    agent: Annotated[PPOConfig | DQNConfig | DistillConfig, Field(discriminator="name")]
    network: Choice
    reward: Choice  # with no name, the weights of a `Reward`
    obs: Choice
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
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    save_seconds: Weight
    # Stored configs may lack the later keys, so each needs a default that changes nothing.
    expected_hits: bool = False
    maps: str | None = None
    placer: str | None = None
    self_play: SelfPlay | None = None
    sources: dict[str, str] = field(default_factory=dict)  # the sha256 of own parts and of files

    @property
    def choices(self) -> dict[str, Choice]:
        """Each part's name and options, by its kind."""
        agent = self.agent.own or {"name": self.agent.name}
        parts = {"network": self.network, "obs": self.obs, "reward": self.reward, "agent": agent}
        return parts | ({"placer": {"name": self.placer}} if names_code(self.placer or "") else {})

    def _check_maps(self) -> None:
        keys = ("maps", "placer", "self_play", "frozen_map")
        given = [key for key in keys if getattr(self, key)]
        if given[1:] and given != ["placer", "frozen_map"]:
            raise BattleshipError(f"{given[0]} and {given[1]} both choose the maps. Drop one.")
        if given and getattr(self.agent, "critic", "") == "posterior":
            raise BattleshipError(
                f"agent.critic=posterior needs fresh random maps by the rules. Drop {given[0]}."
            )
        if self.expected_hits and (self.placer or self.self_play):
            raise BattleshipError(f"expected_hits=true assumes the rules' maps. Drop {given[0]}.")

    def __post_init__(self) -> None:
        if "name" not in self.reward:
            weights = parse(Reward, asdict(Reward()) | self.reward, "reward")
            object.__setattr__(self, "reward", asdict(weights))
        elif self.expected_hits:
            raise BattleshipError("expected_hits=true changes reward.hit, so it needs that reward.")
        self._check_maps()
        plain = self.actions == "cell" and self.mask
        if self.agent.name != "ppo" and not plain:
            raise BattleshipError(f"agent={self.agent.name} needs actions=cell and mask=true.")
        if self.actions == "xy" and self.mask:
            raise BattleshipError("actions=xy needs mask=false and network=mlp.")
        if self.actions == "window" and not self.mask:
            raise BattleshipError("actions=window needs mask=true.")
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
