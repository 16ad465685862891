"""Where values come from: the package, the cache, or a short spell of learning."""

import hashlib
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from battleship.game.rules import CONTEST, PRESETS, Rules, RulesLike, as_rules
from battleship.luck.chances import Unavailable
from battleship.luck.network import Weights
from battleship.luck.training import game_work, learn_value, training_size
from battleship.luck.value import Value
from battleship.support.console import Progress
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.jit import cache_folder
from battleship.support.seeds import derive_seed

FORMAT_VERSION = 1  # it rises whenever the features or the network change
SHIPPED = {
    PRESETS[name]: Path(__file__).with_name("values") / f"{name}.safetensors"
    for name in ("contest", "named", "hasbro")
}

_values: dict[Rules, Value] = {}


def _label(rules: Rules) -> str:
    return " ".join(["env=contest", *rules.overrides(CONTEST)])


def _checksum(weights: Weights) -> str:
    return hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).hexdigest()


def save_value(path: Path, value: Value, recipe: str) -> None:
    """Write a value, with a note of how it was made."""
    rules = _label(value.rules)
    notes = {"format_version": str(FORMAT_VERSION), "rules": rules, "recipe": recipe}
    write_atomically(path, save(value.weights, notes | {"sha256": _checksum(value.weights)}))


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
    if notes.get("sha256") != _checksum(weights):
        raise Unavailable(f"The value {path} is damaged. Reinstall it.")
    return Value(rules, weights)


def _cache_path(rules: Rules) -> Path:
    key = derive_seed(FORMAT_VERSION, _label(rules))
    return cache_folder() / "values" / f"{key:016x}.safetensors"


def _stored_or_learned(rules: Rules, progress: Progress | None) -> Value:
    if rules in SHIPPED:
        return load_value(SHIPPED[rules], rules)
    with suppress(BattleshipError, RuntimeError):  # RuntimeError: there is no home folder
        return load_value(_cache_path(rules), rules)
    games, replays = training_size(rules)
    value = learn_value(rules, games, progress=progress, replays=replays)
    with suppress(BattleshipError, RuntimeError):
        save_value(_cache_path(rules), value, f"learn_value(rules, {games=}, {replays=})")
    return value


def seconds_to_learn(rules: RulesLike) -> float:
    """Roughly how long `value_for(rules)` takes with an empty cache; 0 for a value that ships.

    It plays a few games to find out, and gives the same answer on every machine. Raises
    `Unavailable` with the reason if these rules can have no value.
    """
    rules = as_rules(rules)
    return 0.0 if rules in SHIPPED else training_size(rules)[0] * game_work(rules) / 1000


def value_for(rules: RulesLike, progress: Progress | None = None) -> Value:
    """The value for these rules: shipped, cached, or learned now in about a minute at most.

    `progress(label, done, total)` is called while it learns. The value is shared, so give it to a
    `Learner` to change it. Raises `Unavailable` with the reason if the luck cannot be taken out
    under these rules.

    ```python
    value = value_for("contest")
    misses = value(value.features(Histories(value.rules, 1), [0]))  # on an empty board
    ```
    """
    rules = as_rules(rules)
    if rules not in _values:
        _values[rules] = _stored_or_learned(rules, progress)
    return _values[rules]
