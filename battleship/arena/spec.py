"""The one description of a player: how to make it, and what scoring needs to know about it."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import singledispatch
from pathlib import Path
from typing import Any, Literal

from battleship.game.placer import seeded_arguments
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap, Hosted, Strategy, StrategyError
from battleship.support.code import NO_CODE, Code
from battleship.support.errors import BattleshipError, ModelError
from battleship.support.files import file_hash, text_hash
from battleship.support.parts import name_of, place, source_hash, summary, title_of, wanted

SEEDS = 2**31  # users' code gets a seed below this, which every language can hold


@dataclass(frozen=True)
class PlayerSpec:
    """Makes a player when it is called with the rules and a seed.

    `player_spec` describes an object, and `players.names.find_player` a name or a path too.
    """

    kind: Literal["baseline", "checkpoint", "sb3", "class", "program", "object"]
    # The name and any prior; the path and any observation; the source and class; or the command.
    words: tuple[str, ...]
    make: Callable[["PlayerSpec", Rules, int], Strategy]
    symmetry: bool | None = None
    timeout: float | None = None  # the seconds that it has for a move
    folder: Path = Path()  # where its process starts
    hidden: tuple[Path, ...] = ()  # the files and folders that its process must not see
    users_code: bool = False  # it runs a user's code, which may depend on anything
    in_process: bool = False  # it holds the caller's own objects, so it is never pickled
    read_weights: Callable[[str], bytes] | None = None  # of a network, from its path
    checking: bool = False  # `make` is to give its warnings, and to start any process
    target: Any = field(default=None, compare=False)  # an object's class, instance or maker
    code: Code = field(default=NO_CODE, compare=False)  # a checkpoint's own network and observation
    files: tuple[Path, ...] = field(default=(), compare=False)  # its code, as far as it is known
    # `snapshot` sets the rest. The fingerprint is of its weights and its code, but not of its name.
    weights: bytes | None = field(default=None, compare=False, repr=False)
    sha256: str | None = field(default=None, compare=False)  # of the weights
    file_hashes: tuple[str, ...] = field(default=(), compare=False)
    fingerprint: str | None = field(default=None, compare=False)

    def __call__(self, rules: Rules, seed: int) -> Strategy:
        return self.make(self, rules, seed)

    @property
    def metadata(self) -> dict[str, Any]:
        """What a snapshot's checkpoint says about itself, without loading torch."""
        if self.kind == "checkpoint" and self.weights:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                size = int.from_bytes(self.weights[:8], "little")  # of a safetensors header
                texts = json.loads(self.weights[8 : 8 + size])["__metadata__"]
                return {key: json.loads(text) for key, text in texts.items()}
        return {}

    def check(self, rules: Rules, seed: int = 0) -> Strategy:
        """Make the player and start its process, so that a wrong file or class fails now."""
        try:
            player = replace(self, checking=True)(rules, seed)
        except StrategyError as error:
            raise BattleshipError(f"{self.words[0]} {str(error).rstrip('.')}.") from None
        except Exception as error:
            if self.kind != "object" or isinstance(error, ModelError):
                raise
            message = f"{self.words[0]} raised {summary(error)}{place(error)}"
            raise BattleshipError(message) from error
        if not isinstance(player, Strategy):
            raise BattleshipError(f"{self.words[0]} is no player: it has no next_move.")
        return player

    def probe(self, rules: Rules) -> Strategy:
        """`check` the player, and end any process that was started for that."""
        player = self.check(rules)
        if isinstance(player, Hosted) and player is not self.target:
            player.close()
        return player

    def has_heatmap(self, rules: Rules) -> bool:
        """Whether the player can show its scores. No network is loaded, and no program started."""
        if self.read_weights:
            return True
        return self.kind != "program" and isinstance(self.probe(rules), HasHeatmap)

    def has_place(self, rules: Rules) -> bool:
        """Whether the player is a user's class or instance that hides its own fleet."""
        return self.kind in ("class", "object") and has_place(self.probe(rules))

    def snapshot(self) -> "PlayerSpec":
        """The player as it is now, with its fingerprint.

        It carries a network's bytes: training may replace the file, and a Ray node may lack it.
        """
        weights = self.read_weights(self.words[0]) if self.read_weights else None
        sha256 = None if weights is None else hashlib.sha256(weights).hexdigest()
        hashes = tuple(map(file_hash, self.files))
        objects = [self.target] if self.kind == "object" else self.code.objects
        fingerprint = text_hash(
            self.kind,
            () if self.kind == "object" else (sha256 or self.words[0], *self.words[1:]),
            self.symmetry,
            sorted(zip((file.name for file in self.files), hashes, strict=True)),
            [text_hash(name_of(each), source_hash(each)) for each in objects],
        )
        return replace(
            self, weights=weights, sha256=sha256, file_hashes=hashes, fingerprint=fingerprint
        )

    def refuse_edits(self, name: str) -> None:
        """Stop if its code has been saved since the snapshot. A Ray node may lack a file."""
        for file, known in zip(self.files, self.file_hashes, strict=False):
            if file_hash(file) not in (known, ""):
                raise BattleshipError(
                    f"{file} changed while {name} was playing, so its score could mix two "
                    "versions. Undo the edit or start again. To edit meanwhile, score a copy."
                )


def is_instance(player: Any) -> bool:
    """Whether this object plays by itself, as opposed to making players."""
    return hasattr(player, "next_move") and not isinstance(player, type)


def has_place(player: Any) -> bool:
    """Whether a class or an instance hides its own fleet. Its helper `place(ship)` would not."""
    if isinstance(player, Hosted):
        return "place" in getattr(player, "methods", ())
    if not callable(method := getattr(player, "place", None)):
        return False
    parameters = inspect.signature(method).parameters.values()
    needed = {p.name for p in parameters if p.default is p.empty and "*" not in str(p)}
    return needed <= {"self", "rules", "rng", "seed"}


def new_player(maker: Callable[..., Any], rules: Rules, seed: int) -> Any:
    """Seed the global generators, and call `maker` with those of `rules` and `seed` that it takes.

    A plain function `(rules, seed)` gets the whole seed, as the built-in players do.
    """
    seeded_arguments(rules, seed % SEEDS)
    parameters = inspect.signature(maker).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and "*" not in str(p)]
    if inspect.isfunction(maker) and len(needed) == 2 and needed[0] != "seed":
        return maker(rules, seed)
    offered = {"rules": rules, "seed": seed % SEEDS}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return maker(**offered)
    return maker(**wanted(maker, **offered))


def _make_object(spec: PlayerSpec, rules: Rules, seed: int) -> Any:
    if not is_instance(spec.target):
        return new_player(spec.target, rules, seed)
    if hasattr(spec.target, "set_rules"):
        spec.target.set_rules(rules)
    return spec.target


@singledispatch
def player_spec(player: Any) -> PlayerSpec:
    """Describe an instance, which plays all the games, or anything that makes players when called.

    Names and paths are registered by `battleship.players`, which can load what they stand for.
    """
    if isinstance(player, PlayerSpec):
        return player
    if not (is_instance(player) or callable(player)):
        raise BattleshipError(f"{player!r:.60} is no player: it has no next_move method.")
    words = title_of(player), str(id(player))
    return PlayerSpec(
        "object", words, _make_object, target=player, users_code=True, in_process=True
    )
