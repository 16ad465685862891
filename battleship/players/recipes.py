"""How to make each kind of player, in any process. It imports only what is asked for."""

import hashlib
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from battleship.baselines import BUILT_IN
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap, Strategy, StrategyError
from battleship.players.host import new_player
from battleship.players.hosted import HostedClass, host_command
from battleship.players.program import SEEDS, TIMEOUT, Program
from battleship.support.code import NO_CODE, Code
from battleship.support.errors import BattleshipError, warn
from battleship.support.parts import place, summary, title_of


@dataclass(frozen=True)
class Recipe:
    """Makes a player when it is called with the rules and a seed."""

    # "baseline", "checkpoint", "sb3", "class", "program", or "object" for a class or an instance.
    kind: str
    words: tuple[str, ...]  # the name and any prior; the path; the source and class; or the command
    folder: Path = Path()
    symmetry: bool | None = None
    timeout: float | None = None
    code: Code = field(default=NO_CODE, compare=False)  # a checkpoint's own parts
    thing: Any = field(default=None, compare=False, repr=False)  # the class or the instance
    weights: bytes | None = field(default=None, compare=False, repr=False)  # see `snapshot`

    @property
    def in_process(self) -> bool:
        """Whether it holds the caller's own objects, which another process would lack."""
        return self.kind == "object" or bool(self.kind == "checkpoint" and self.code.objects)

    @property
    def sha256(self) -> str | None:
        """The hash of a snapshot's file."""
        return None if self.weights is None else hashlib.sha256(self.weights).hexdigest()

    def __call__(self, rules: Rules, seed: int, quiet: bool = True) -> Strategy:
        first, timeout = self.words[0], self.timeout or TIMEOUT
        if self.kind == "baseline":
            module, name, keywords = BUILT_IN[first]
            player_class = getattr(import_module(f"battleship.baselines.{module}"), name)
            prior = {"placer": self.words[1]} if self.words[1:] else {}
            return player_class(rules, seed, **keywords, **prior)
        if self.kind == "checkpoint":
            from battleship.agents.player import NetworkPlayer
            from battleship.agents.storage.checkpoint import load_checkpoint

            network, warnings = load_checkpoint(first, self.weights).rebuild(self.code, rules)
            warn(*() if quiet else warnings)
            return NetworkPlayer(network, rules, seed, self.symmetry)
        if self.kind == "sb3":
            from battleship.agents.sb3_player import load_stock_player

            return load_stock_player(first, self.weights or Path(first).read_bytes(), rules, seed)
        if self.kind == "program":
            return Program(self.words, rules, seed, timeout, self.folder)
        if self.kind == "class":
            command = host_command(first, self.words[1], rules)
            return HostedClass(command, rules, seed, timeout, self.folder)
        is_instance = hasattr(self.thing, "next_move") and not isinstance(self.thing, type)
        return self.thing if is_instance else new_player(self.thing, rules, seed % SEEDS)

    def check(self, rules: Rules, seed: int = 0) -> Strategy:
        """Make the player and start its process, so that a wrong file or class fails now."""
        try:
            player = self(rules, seed, quiet=False)
            if isinstance(player, Program):
                player.start()
        except StrategyError as error:
            raise BattleshipError(f"{self.words[0]} {str(error).rstrip('.')}.") from None
        except Exception as error:
            if self.kind != "object":
                raise
            raise BattleshipError(
                f"{title_of(self.thing)} raised {summary(error)}{place(error)}"
            ) from error
        if not isinstance(player, Strategy):
            raise BattleshipError(f"{title_of(self.thing)} is no player: it has no next_move.")
        return player

    def has_heatmap(self, rules: Rules) -> bool:
        """Whether the player can show its scores. No network is loaded, and no program started."""
        if self.kind in ("checkpoint", "sb3", "program"):
            return self.kind != "program"
        player = self.check(rules)
        if isinstance(player, Program):
            player.close()
        return isinstance(player, HasHeatmap)

    def snapshot(self) -> "Recipe":
        """Carry a model's bytes: training may replace the file, and a Ray node may lack it."""
        if self.kind not in ("checkpoint", "sb3"):
            return self
        from battleship.agents.storage.catalog import read_checkpoint

        return replace(self, weights=read_checkpoint(self.words[0]))
