"""`battleship tune`: search for good settings with Optuna."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated

from pydantic import Field

from battleship.compose.flags import answer_flags, load_config, read_flags
from battleship.experiments.settling import compose_run
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path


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
    answer_flags("train", flags, compose_run)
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
