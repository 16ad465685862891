"""`battleship.train`, and the run that it returns."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from battleship.agents.config import TrainConfig
from battleship.agents.storage.catalog import BEST, LAST
from battleship.api.compose import GROUPS, PARTS, Lookup
from battleship.api.overrides import Keywords
from battleship.api.run_spec import KINDS, TEACHER, TEXT_KEYS, Given, Order, order_from_overrides
from battleship.api.training_display import training_display
from battleship.envs.rewards import Reward
from battleship.game.rules import RulesLike
from battleship.game.strategy import Strategy
from battleship.players.names import make_player
from battleship.support.code import Code, CodeLike
from battleship.support.parts import name_of
from battleship.support.workers import rare_collections

if TYPE_CHECKING:
    import pandas as pd

    from battleship.agents.training.callbacks import Watcher


@dataclass(frozen=True)
class TrainedRun:
    """A finished run. It can stand wherever a player, a checkpoint or its folder can."""

    folder: Path
    steps: int
    best_turns: float  # on the validation maps; luck-adjusted if validation was
    config: TrainConfig = field(repr=False)
    code: Code = field(repr=False)  # its own parts

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def best(self) -> Path:
        """The checkpoint that validated best."""
        return self.folder / BEST

    @property
    def last(self) -> Path:
        """The checkpoint at the end of the run."""
        return self.folder / LAST

    @property
    def progress(self) -> "pd.DataFrame":
        """A row for each validation, as in progress.csv."""
        import pandas as pd

        return pd.read_csv(self.folder / "progress.csv")

    def player(self, seed: int = 0, rules: RulesLike | None = None) -> Strategy:
        """The best checkpoint as a player; by default under the rules that it was trained for."""
        return make_player(self, seed, self.config.env if rules is None else rules)

    def _repr_html_(self) -> str:
        table = self.progress.dropna(axis=1, how="all").to_html(index=False, border=0)
        return (
            f"<p><code>{html.escape(str(self.folder))}</code>: {self.steps:,} steps; at best "
            f"{self.best_turns:.2f} turns on {self.config.validation.games:,} validation maps.</p>"
        ) + table


def carry_out(order: Order, watch: "Watcher | None" = None) -> TrainedRun:
    """Train. A signal saves the run, and then raises a KeyboardInterrupt."""
    with rare_collections():
        from battleship.agents.training import run
        from battleship.agents.training.build import Assembly

    assembly = Assembly(order.config, order.parts, order.teacher and order.teacher.check)
    folder, progress = run.train(assembly, watch, order.resume)
    assert progress.best_turns is not None
    return TrainedRun(folder, progress.steps, progress.best_turns, order.config, order.code)


def _read_keywords(keys: Mapping[str, Any], code: Code) -> tuple[list[str], Given]:
    keywords = Keywords(GROUPS)
    objects: dict[str, Any] = {}
    for key, value in keys.items():
        if isinstance(value, Reward):
            value = asdict(value)
        if key in PARTS and isinstance(value, Mapping):
            value = dict(value)
            if key == "agent" and "teacher" in value:
                more, given = _read_keywords({TEACHER: value.pop("teacher")}, code)
                keywords.overrides, code = [*keywords.overrides, *more], given.code
                objects |= given.objects
            if callable(value.get("name")):
                objects[key], value["name"] = value["name"], name_of(value["name"])
        elif key in (*KINDS, TEACHER) and not isinstance(value, str | os.PathLike | None):
            objects[key], value = value, name_of(value)
        if key in TEXT_KEYS and isinstance(value, str | os.PathLike):
            code = Code.for_checkpoint(value, code)
            keywords.overrides.append(f"{key}={os.fspath(value)}")
        else:
            keywords.add(key, value)
    return keywords.overrides, Given(objects, code)


def train(
    *,
    overrides: Mapping[str, Any] | Sequence[str] = (),
    code: CodeLike = None,
    config_dir: str | os.PathLike[str] | None = None,
    config_name: str | None = None,
    progress: bool = True,
    **keys: Any,
) -> TrainedRun:
    """Train an agent. The keywords are the keys of `battleship train`.

    `network`, `obs`, `reward`, `agent` and `placer` take a name, a class or a function, and `env`
    takes a preset's name, a dict or `Rules`. `overrides` holds dotted keys: as a dict, or as words.
    """
    dotted = overrides if isinstance(overrides, Mapping) else {}
    typed = [] if isinstance(overrides, Mapping) else overrides
    words, given = _read_keywords({**keys, **dotted}, Code.of(code))
    words += typed.split() if isinstance(typed, str) else typed
    order = order_from_overrides(words, Lookup(config_dir, config_name), given)
    if not progress:
        return carry_out(order)
    with training_display(order.config.steps) as watch:
        return carry_out(order, watch)
