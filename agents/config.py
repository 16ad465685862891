"""The typed settings of a training run. configs/ holds their values and says what each does."""

from dataclasses import asdict, dataclass, field, replace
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


@dataclass(frozen=True)
class CriticPhase:
    """After `start` steps, the posterior critic alone teaches, with these settings."""

    start: Count
    rate_factor: Rate  # times the first phase's learning rate
    epochs: Ratio
    minibatch: Annotated[int, Field(ge=2, le=2**20)]
    rollout: Size
    gae_lambda: Share
    entropy: Weight


@dataclass(frozen=True, kw_only=True)
class MethodConfig:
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
    max_precond_dim: Size = 160
    critic_phase: CriticPhase | None = None
    own: Choice | None = None  # a user's subclass of the method


@dataclass(frozen=True, kw_only=True)
class OnPolicy(MethodConfig):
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
class DQNConfig(MethodConfig):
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
    advantage_penalty: Weight = 0.0

    def __post_init__(self) -> None:
        if self.buffer < self.envs * (self.n_step + 1):
            raise BattleshipError("agent.buffer must hold n_step + 1 steps of every env.")


METHODS: dict[str, type[MethodConfig]] = {
    "ppo": PPOConfig,
    "dqn": DQNConfig,
    "distill": DistillConfig,
}


@dataclass(frozen=True)
class CurriculumStage:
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
    curriculum: tuple[CurriculumStage, ...]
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
    max_turns: Annotated[int, Field(ge=1, lt=2**15)] | None = None
    more_envs: tuple[Rules, ...] = ()  # further rules, which take turns with `env`
    sources: dict[str, str] = field(default_factory=dict)  # the sha256 of own parts and of files

    @property
    def choices(self) -> dict[str, Choice]:
        """Each part's name and options, by its kind."""
        agent = self.agent.own or {"name": self.agent.name}
        parts = {"network": self.network, "obs": self.obs, "reward": self.reward, "agent": agent}
        return parts | ({"placer": {"name": self.placer}} if names_code(self.placer or "") else {})

    @property
    def envs(self) -> tuple[Rules, ...]:
        """All the rules of the real game."""
        return (self.env, *self.more_envs)

    @property
    def map_keys(self) -> list[str]:
        """The keys that are set and choose other maps than the rules' own."""
        return [key for key in ("maps", "placer", "self_play", "frozen_map") if getattr(self, key)]

    def _check_maps(self) -> None:
        given = self.map_keys
        if given[1:] and given != ["placer", "frozen_map"]:
            raise BattleshipError(f"{given[0]} and {given[1]} both choose the maps. Drop one.")
        posterior = getattr(self.agent, "critic", "") == "posterior"
        if given and (posterior or self.expected_hits):
            user = "agent.critic=posterior" if posterior else "expected_hits=true"
            raise BattleshipError(f"{user} needs fresh random maps by the rules. Drop {given[0]}.")
        if self.more_envs and (single := [key for key in given if key != "placer"]):
            raise BattleshipError(f"{single[0]} is for one set of rules. Give env= a single one.")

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
        if self.agent.name != "ppo" and self.agent.critic_phase:
            raise BattleshipError("agent.critic_phase is for agent=ppo. Set it to null.")
        if self.actions == "xy" and self.mask:
            raise BattleshipError("actions=xy needs mask=false and network=mlp.")
        if self.actions == "window" and not self.mask:
            raise BattleshipError("actions=window needs mask=true.")
        if sum(stage.share for stage in self.curriculum) >= 1:
            raise BattleshipError("The curriculum's shares must add up to less than 1.")
        self.curriculum_rules()

    def curriculum_rules(self) -> list[Rules]:
        """The rules of each easier game."""
        return [
            replace(self.env, width=stage.width, height=stage.height, fleet=stage.fleet)
            for stage in self.curriculum
        ]
