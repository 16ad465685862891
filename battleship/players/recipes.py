"""How to make each kind of player, in any process. It imports only what is asked for."""

import hashlib
import os
import shutil
import warnings
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from battleship.baselines import BUILT_IN
from battleship.game.rules import Rules
from battleship.game.strategy import Entrant, HasHeatmap, Strategy, StrategyError
from battleship.players.host import has_place, new_player
from battleship.players.hosted import host
from battleship.players.program import SEEDS, TIMEOUT, Program
from battleship.players.sources import SOURCES, module_files, named_files, object_hash, with_imports
from battleship.support.code import NO_CODE, Code, source_of
from battleship.support.errors import BattleshipError, BattleshipWarning, warn
from battleship.support.files import file_hash, text_hash
from battleship.support.parts import is_source, place, summary, title_of


@dataclass(frozen=True)
class Recipe(Entrant):
    """Makes a player when it is called with the rules and a seed."""

    # "baseline", "checkpoint", "sb3", "class", "program", or "object" for a `target`.
    kind: str
    # The name and any prior; the path and any observation; the source and class; or the command.
    words: tuple[str, ...]
    folder: Path = Path()
    symmetry: bool | None = None
    code: Code = field(default=NO_CODE, compare=False)  # a checkpoint's own parts
    weights: bytes | None = field(default=None, compare=False, repr=False)  # see `snapshot`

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

            network, remarks = load_checkpoint(first, self.weights).rebuild(self.code, rules)
            warn(*() if quiet else remarks)
            return NetworkPlayer(network, rules, seed, self.symmetry)
        if self.kind == "sb3":
            from battleship.agents.sb3_player import load_stock_player

            data = self.weights or Path(first).read_bytes()
            with warnings.catch_warnings():
                if quiet:
                    warnings.simplefilter("ignore", BattleshipWarning)
                return load_stock_player(first, data, rules, seed, *self.words[1:])
        if self.kind == "program":
            return Program(self.words, rules, seed, timeout, self.folder)
        if self.kind == "class":
            return host(first, self.words[1], rules, seed, timeout, self.folder)
        is_instance = hasattr(self.target, "next_move") and not isinstance(self.target, type)
        return self.target if is_instance else new_player(self.target, rules, seed % SEEDS)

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
                f"{title_of(self.target)} raised {summary(error)}{place(error)}"
            ) from error
        if not isinstance(player, Strategy):
            raise BattleshipError(f"{title_of(self.target)} is no player: it has no next_move.")
        return player

    def probe(self, rules: Rules) -> Strategy:
        """`check` the player, and end any process that was started for that."""
        if isinstance(player := self.check(rules), Program) and player is not self.target:
            player.close()
        return player

    def has_heatmap(self, rules: Rules) -> bool:
        """Whether the player can show its scores. No network is loaded, and no program started."""
        if self.uses_torch or self.kind == "program":
            return self.uses_torch
        return isinstance(self.probe(rules), HasHeatmap)

    def has_place(self, rules: Rules) -> bool:
        """Whether the player is a user's class or instance that hides its own fleet."""
        if self.kind not in ("class", "object"):
            return False
        player = self.probe(rules)
        return "place" in player.methods if isinstance(player, Program) else has_place(player)

    def snapshot(self) -> "Recipe":
        """The player as it is now, with its fingerprint.

        It carries a model's bytes: training may replace the file, and a Ray node may lack it.
        """
        recipe = self
        if self.uses_torch:
            from battleship.agents.storage.catalog import read_checkpoint

            weights = read_checkpoint(self.words[0])
            recipe = replace(self, weights=weights, sha256=hashlib.sha256(weights).hexdigest())
        sources, data = self._files()
        objects = [self.target] if self.kind == "object" else self.code.objects
        fingerprint = text_hash(
            self.kind,
            () if self.kind == "object" else (recipe.sha256 or self.words[0], *self.words[1:]),
            self.symmetry,
            sorted((file.name, file_hash(file)) for file in (*sources, *data)),
            list(map(object_hash, objects)),
        )
        hashed = tuple((file, file_hash(file)) for file in sources)
        return replace(recipe, fingerprint=fingerprint, sources=hashed)

    def _files(self) -> tuple[list[Path], list[Path]]:
        """Its code, which must not change while it plays, and other files, such as a log."""
        folder = self.folder.absolute()
        if self.kind == "program":
            named = named_files(self.words, folder)
            code = [
                file
                for file in named
                if file.suffix in SOURCES
                or file == folder / self.words[0]
                or (not file.suffix and os.access(file, os.X_OK))
            ]
            installed = Path(shutil.which(self.words[0]) or self.words[0])
            return with_imports(code, folder, " ".join(self.words)), [*named, installed]
        if self.kind == "object":
            return [], []
        parts = self.words[:1] if self.kind == "class" else [*self.code.sources, *self.words[1:]]
        names = list(map(source_of, parts))
        modules = [name for name in names if is_source(name) and not name.endswith(".py")]
        files = [*named_files(names, folder), *module_files(modules, folder)]
        return with_imports(files, folder), []
