"""Where values come from: the package, the cache, or a short spell of learning."""

from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from battleship.game.rules import CONTEST, PRESETS, Rules, RulesLike, as_rules
from battleship.luck.budget import plan
from battleship.luck.errors import Unavailable
from battleship.luck.training import learn_value
from battleship.luck.value import Value
from battleship.support.console import Progress
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.jit import cache_folder
from battleship.support.seeds import derive_seed

FORMAT_VERSION = 1  # it rises whenever the features or the network change
SHIPPED = {
    PRESETS[name]: Path(__file__).with_name("values") / f"{name}.safetensors"
    for name in ("contest", "named")
}

_values: dict[Rules, Value] = {}


def _label(rules: Rules) -> str:
    return " ".join(["env=contest", *rules.overrides(CONTEST)])


def save_value(path: Path, value: Value, recipe: str) -> None:
    """Write a value, with a note of how it was made."""
    rules = _label(value.rules)
    notes = {"format_version": str(FORMAT_VERSION), "rules": rules, "recipe": recipe}
    write_atomically(path, save(value.weights, notes))


def load_value(path: Path, rules: Rules) -> Value:
    """Read a value that was saved for these rules."""
    try:
        with safe_open(path, "numpy") as file:
            notes, weights = file.metadata() or {}, {k: file.get_tensor(k) for k in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, TypeError) as error:
        raise Unavailable(f"Cannot read the value {path}: {error}. Reinstall it.") from None
    wanted = str(FORMAT_VERSION), _label(rules)
    if (notes.get("format_version"), notes.get("rules")) != wanted:
        raise Unavailable(f"The value {path} has another format or other rules. Reinstall it.")
    return Value(rules, weights)


def _cached_or_learned(rules: Rules, progress: Progress | None) -> Value:
    path = None
    with suppress(BattleshipError, RuntimeError):  # RuntimeError: there is no home folder
        key = derive_seed(FORMAT_VERSION, _label(rules))
        path = cache_folder() / "values" / f"{key:016x}.safetensors"
        return load_value(path, rules)
    games, replays = plan(rules)
    value = learn_value(rules, games, progress=progress, replays=replays)
    if path:
        with suppress(BattleshipError):
            save_value(path, value, f"learn_value(rules, games={games}, replays={replays})")
    return value


def value_for(rules: RulesLike, progress: Progress | None = None) -> Value:
    """The value for these rules: shipped, cached, or learned now in about a minute at most.

    It is shared, so give it to a `Learner` to change it. Raises `Unavailable` with the reason if
    the luck cannot be taken out under these rules.
    """
    rules = as_rules(rules)
    if rules not in _values:
        path = SHIPPED.get(rules)
        _values[rules] = load_value(path, rules) if path else _cached_or_learned(rules, progress)
    return _values[rules]
