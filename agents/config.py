"""The typed settings of a training run. configs/ holds their values and says what each does."""

from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from battleship.agents.parts import Choice
from battleship.envs.rewards import Reward
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.importing import reference
from battleship.support.schema import parse

Count = Annotated[int, Field(ge=1, le=10**15)]
Size = Annotated[int, Field(ge=1, le=2**20)]
Ratio = Annotated[float, Field(gt=0, le=10_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class CurriculumStage:
    """An easier game that takes `share` of the steps before the real one."""

    width: int
    height: int
    fleet: tuple[int, ...]
    share: Share

    def rules(self, real: Rules) -> Rules:
        """The real game's rules, on this board and with this fleet."""
        return replace(real, width=self.width, height=self.height, fleet=self.fleet)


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
    agent: Choice  # the algorithm's class checks its settings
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
    maps: str | None = None
    placer: str | None = None
    self_play: SelfPlay | None = None
    max_turns: Annotated[int, Field(ge=1, lt=2**15)] | None = None
    more_envs: tuple[Rules, ...] = ()  # further rules, which take turns with `env`
    sources: dict[str, str] = field(default_factory=dict)  # the sha256 of own parts and of files
    earlier_recipe: dict[str, Any] | None = None  # see support/formats.py
    format_version: Literal[2] = 2

    @property
    def choices(self) -> dict[str, Choice]:
        """Each part's name and options, by its kind."""
        parts = {kind: getattr(self, kind) for kind in ("network", "obs", "reward", "agent")}
        return parts | ({"placer": {"name": self.placer}} if reference(self.placer) else {})

    @property
    def envs(self) -> tuple[Rules, ...]:
        """All the rules of the real game."""
        return (self.env, *self.more_envs)

    @property
    def map_keys(self) -> list[str]:
        """The keys that are set and choose other maps than the rules' own."""
        return [key for key in ("maps", "placer", "self_play", "frozen_map") if getattr(self, key)]

    @property
    def keys_for_other_odds(self) -> list[str]:
        """The keys under which a shot's chances are not those that the rules give."""
        keys = [*self.map_keys, "reveal"] if self.reveal else self.map_keys
        if all(self.placer == rules.placement for rules in self.envs):
            keys.remove("placer")
        return keys

    def _check_maps(self) -> None:
        given = self.map_keys
        if given[1:] and given != ["placer", "frozen_map"]:
            raise BattleshipError(f"{given[0]} and {given[1]} both choose the maps. Drop one.")
        if self.more_envs and (single := [key for key in given if key != "placer"]):
            raise BattleshipError(f"{single[0]} is for one set of rules. Give env= a single one.")

    def __post_init__(self) -> None:
        if "name" not in self.reward:
            weights = parse(Reward, asdict(Reward()) | self.reward, "reward")
            object.__setattr__(self, "reward", asdict(weights))
        self._check_maps()
        if self.actions == "xy" and self.mask:
            raise BattleshipError("actions=xy needs mask=false and network=mlp.")
        if self.actions == "window" and not self.mask:
            raise BattleshipError("actions=window needs mask=true.")
        if sum(stage.share for stage in self.curriculum) >= 1:
            raise BattleshipError("The curriculum's shares must add up to less than 1.")
        self.curriculum_rules()

    def require_plain_game(self, has_memory: bool) -> None:
        """For an algorithm that needs the whole board in view, and a mask."""
        agent = f"agent={self.agent['name']}"
        if self.actions != "cell" or not self.mask:
            raise BattleshipError(f"{agent} needs actions=cell and mask=true.")
        if has_memory:
            raise BattleshipError(
                f"network={self.network['name']} has a memory, which {agent} cannot train. "
                "Use agent=ppo."
            )

    def stored(self) -> dict[str, Any]:
        """The config as config.json and checkpoints hold it."""
        data = asdict(self)
        if self.earlier_recipe is None:
            del data["earlier_recipe"]
        return data

    def curriculum_rules(self) -> list[Rules]:
        """The rules of each easier game."""
        return [stage.rules(self.env) for stage in self.curriculum]
