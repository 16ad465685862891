"""`battleship tune`: search for good settings with Optuna."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated

from pydantic import Field

from battleship.compose.flags import answer_flags, load_config, read_flags
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path

HELP = """
usage: battleship tune space=FILE out=DIR [trials=20] [any key of train]

Train with settings drawn from a search space, stop the runs that fall behind, and name the best.
Repeat the command to go on, or to add trials. It needs the tune extra.

  space=FILE   YAML, with a line for each key: a list of choices, or a range
                 agent.learning_rate: {low: 0.002, high: 0.05, log: true}
                 network.layers: {low: 1, high: 4}
                 obs: [deduced, ships]
  out=DIR      holds the study, trials.csv and each trial's run folder
  trials=20    in all, with those of earlier commands

examples:
  battleship tune space=examples/space.yaml out=tuning trials=30 steps=100000
"""


@dataclass(frozen=True)
class TuneConfig:
    space: str | None
    out: str | None
    trials: Annotated[int, Field(ge=1, le=100_000)]


def run(arguments: list[str]) -> int:
    if not find_spec("optuna"):
        raise BattleshipError("Tuning needs the tune extra. In a clone: pip install '.[tune]'")
    from battleship.experiments.tuning import Tuner

    own = [word for word in arguments if word.partition("=")[0] in ("space", "out", "trials")]
    config = load_config("tune", TuneConfig, own)
    flags = read_flags([word for word in arguments if word not in own])
    answer_flags("train", flags)
    if not config.space or not config.out:
        raise BattleshipError("Give space=FILE.yaml and out=DIR; see --help.")
    if flags.multirun or any(word.startswith("resume=") for word in flags.overrides):
        raise BattleshipError("tune takes no -m or resume=. To go on, repeat the command.")
    tuner = Tuner(user_path(config.out), user_path(config.space), flags.overrides, flags.lookup)
    try:
        tuner.run(config.trials)
    except KeyboardInterrupt as stop:
        say("Stopped and saved. To go on, repeat the command.")
        return 128 + getattr(stop, "number", 2)
    except OSError as error:
        raise BattleshipError(
            f"Cannot write to {config.out}: {error.strerror}. To go on, repeat the command."
        ) from None
    return 0
