"""The players and placers on offer. A request can pick from them, and can never add one."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.agents.storage.catalog import pretrained_names
from battleship.arena.referee import play_games
from battleship.baselines import TAKE_A_PRIOR
from battleship.baselines.adaptive import Adaptive
from battleship.game.board import Board
from battleship.game.placer import Placer
from battleship.game.placers import as_placer, generate_maps
from battleship.game.rules import Rules, Shot
from battleship.game.strategy import HasHeatmap, StrategyError
from battleship.players.lineup import line_up
from battleship.players.names import BASELINES, find_player
from battleship.players.program import Program
from battleship.players.recipes import Recipe
from battleship.support.code import NO_CODE, Code
from battleship.support.errors import BattleshipError, unknown
from battleship.support.schema import parse
from battleship.web.notation import describe_rules

NO_HEATMAP = "This player has none"
NEW_INSTANCE = "From a new instance of the class, without the seed or state of the one that fired"
NOT_RANDOMISED = "Without the random flips and noise that it played with"
ABOUT = {
    "adaptive": "Remembers your fleets from game to game, and learns your habits.",
    "robust": "Plays unpredictably, and expects you to hide well.",
    "champion": "The strongest: it hunts on a lattice and searches the endgame.",
    "champion-fast": "The champion without its endgame search.",
    "posterior": "Always fires at the cell most likely to hold a ship.",
    "density": "Counts the ways in which each ship could cover each cell.",
    "parity": "Hunts on a checkerboard and follows lines of hits.",
    "natural": "Plays like a person: down, up, left and right from the first hit.",
    "hunt_target": "Fires at random, then all around each hit.",
    "random": "Fires at random, and never twice at one cell.",
    "scan": "Fires at every cell in order.",
    "checkpoint": "A trained network.",
    "sb3": "A Stable-Baselines3 model.",
    "object": "Your own strategy.",
    "class": "Your own strategy.",
    "program": "Your own program.",
}
PLACERS_IN_WORDS = {
    "people": "As people do",
    "edges": "Along the edges",
    "sequential": "At random, one ship after another",
    "uniform": "At random, every layout alike",
}


@dataclass(frozen=True)
class PlayedGame:
    """A player's whole game: the board with its shots, and what stopped it, if anything did."""

    player: str
    board: Board
    failure: str | None = None
    heatmap_player: str | None = None  # the player on offer whose heatmap goes with this game
    note: str | None = None  # why there is no heatmap, or why it may mislead
    outcome: str | None = None  # what a saved game's shots don't show, such as who won a duel


def _metadata(recipe: Recipe, key: str) -> Any:
    """An entry of a checkpoint's header, which is JSON after eight bytes of length."""
    if recipe.kind == "checkpoint" and recipe.weights:
        with suppress(ValueError, KeyError):
            size = int.from_bytes(recipe.weights[:8], "little")
            return json.loads(json.loads(recipe.weights[8 : 8 + size])["__metadata__"][key])
    return None


def _trained_rules(recipe: Recipe) -> Rules | None:
    rules = _metadata(recipe, "rules")
    return parse(Rules, rules) if rules else None


class Roster:
    """The players that the command line names, then the baselines and the pretrained agents.

    `rules` are the command line's, under which the named players are checked at once.
    """

    def __init__(
        self,
        rules: Rules,
        players: Sequence[str] = (),
        checkpoints: Sequence[str] = (),
        code: Code = NO_CODE,
        placers: Sequence[str] = (),
    ) -> None:
        self.rules = rules
        self.placers = PLACERS_IN_WORDS | {n: n for n in placers if n not in PLACERS_IN_WORDS}
        for name in placers:
            generate_maps(1, 0, rules, placer=name)  # a wrong one fails now
        self._recipes = line_up(players, rules, checkpoints, code=code)
        self._named = list(self._recipes)
        for name in ("champion", *reversed(BASELINES), *pretrained_names()):
            self._recipes.setdefault(name, find_player(name).snapshot())
        self.names = list(self._recipes)
        self._has_heatmap: dict[str, bool] = {}
        # Players that serve heatmaps. Some are processes, so each has one, for the latest rules.
        self._live: dict[Recipe, tuple[Rules, Any]] = {}
        self._lock = RLock()  # a player may reuse its buffers from call to call

    def _recipe(self, name: str) -> Recipe:
        if name not in self._recipes:
            raise unknown("player", name[:60], self.names)
        return self._recipes[name]

    def placer(self, name: str | None, rules: Rules) -> Placer:
        """A placer on offer. None is the rules' placement."""
        if name is not None and name not in self.placers:
            raise unknown("placer", name[:60], self.placers)
        return as_placer(name, rules)

    def learns(self, name: str) -> bool:
        """Whether this is `adaptive`."""
        return self._recipe(name) == find_player("adaptive")

    def takes_a_prior(self, name: str) -> bool:
        """Whether the player can be told the other side's habits."""
        return self._recipe(name) in map(find_player, TAKE_A_PRIOR)

    def describe(self, name: str, rules: Rules) -> dict[str, Any]:
        """What the page says about a player, and what it may ask of it."""
        recipe = self._recipe(name)
        return {
            "name": name,
            "about": ABOUT.get(recipe.words[0] if recipe.kind == "baseline" else recipe.kind, ""),
            "caveat": self.caveat(name, rules),
            "heatmap": self.has_heatmap(name, rules),
            "learns": self.learns(name),
            "prior": self.takes_a_prior(name),
        }

    def caveat(self, name: str, rules: Rules) -> str | None:
        """A sentence for a network that was trained for other rules."""
        trained = _trained_rules(self._recipe(name))
        if trained is None or describe_rules(trained) == describe_rules(rules):
            return None
        return f"Trained for other rules: {describe_rules(trained)}."

    def fits(self, name: str, rules: Rules) -> bool:
        """False for a pretrained agent with a memory, on a board of another size than its own."""
        recipe = self._recipe(name)
        trained, seen = _trained_rules(recipe), _metadata(recipe, "observation")
        if name in self._named or not (trained and seen and seen["name"] == "last"):
            return True
        return (trained.width, trained.height) == (rules.width, rules.height)

    def as_it_is_now(self, name: str) -> Recipe:
        """A player with its hashes. A class is read anew for each game, so it may have changed."""
        recipe = self._recipe(name)
        return recipe.snapshot() if recipe.kind == "class" else recipe

    def rename(self, name: str, title: str) -> None:
        """List a player from the command line as `title`, if that is free. Both names work."""
        if name in self._named and title not in self._recipes:
            self._recipes[title] = self._recipes[name]
            self.names[self.names.index(name)] = title

    def has_heatmap(self, name: str, rules: Rules) -> bool:
        """Whether a player can show its scores. No network is loaded."""
        recipe = self._recipe(name)
        if recipe.kind != "class":
            if name not in self._has_heatmap:
                self._has_heatmap[name] = recipe.has_heatmap(self.rules)
            return self._has_heatmap[name]
        self.close(recipe)  # a class is read anew, as its files may have been edited
        try:
            return recipe.has_heatmap(rules)
        except BattleshipError:  # it no longer loads, and forfeits its games with the reason
            return False

    def play(
        self, name: str, board: Board, seed: int, past: Sequence[Sequence[Shot]] = ()
    ) -> PlayedGame:
        """Let a player play a map to the end, under the referee that scores evaluations.

        `past` holds the earlier games of a player that `learns`.
        """
        player: Recipe | Adaptive = self._recipe(name)
        if past:
            player = Adaptive(board.rules, seed)
            player.remember(*past)
        [game] = play_games(player, [board], seed)
        return PlayedGame(name, board.replay(game.cells), game.fault)

    def heatmap_for_game(self, name: str, rules: Rules) -> tuple[str | None, str | None]:
        """A `PlayedGame`'s `heatmap_player` and `note`, for a game that this player played."""
        recipe = self._recipe(name)
        if not self.has_heatmap(name, rules):
            return None, NO_HEATMAP
        if recipe.kind == "class":
            return name, NEW_INSTANCE
        if recipe.words == ("robust",):
            return name, NOT_RANDOMISED
        return name, self.caveat(name, rules)

    def watch(self, name: str, number: int, rules: Rules) -> PlayedGame:
        """A player's game on a numbered map, which is the same for every player and every run."""
        game = self.play(name, generate_maps(1, number, rules, stream="watch")[0], number)
        return PlayedGame(name, game.board, game.failure, *self.heatmap_for_game(name, rules))

    def heatmap(
        self,
        name: str,
        history: Sequence[Shot],
        rules: Rules,
        placer: str | None = None,
        aim: tuple[int, int] | None = None,
    ) -> NDArray[np.float64]:
        """A player's scores, indexed [x, y] and scaled so that the best is 1.

        `history` includes the repeats, as they change a memory. A fired cell scores 0, unless it is
        `aim`, where the player fires next.
        """
        recipe = self._recipe(name)
        if placer:
            self.placer(placer, rules)  # refuses one that is not on offer
            if self.takes_a_prior(name):
                recipe = find_player(f"{recipe.words[0]}@{placer}")
        with self._lock:
            if recipe not in self._live or self._live[recipe][0] != rules:
                self.close(recipe)
                self._live[recipe] = rules, recipe.check(rules)
            _, player = self._live[recipe]
            if not isinstance(player, HasHeatmap):
                self.close(recipe)
                raise BattleshipError(f"{name} has no heatmap.")
            try:
                scores = np.array(player.heatmap(history), dtype=np.float64)
            except StrategyError as error:
                raise BattleshipError(f"The player failed. {str(error).rstrip('.')}.") from None
        for shot in history:
            if (shot.x, shot.y) != aim:
                scores[shot.x, shot.y] = 0
        return scores / (scores.max() or 1)

    def advise(
        self, name: str, history: Sequence[Shot], rules: Rules, placer: str | None = None
    ) -> tuple[int, int]:
        """The unfired cell that a player likes best, with `placer` as its prior if it takes one."""
        scores = self.heatmap(name, history, rules, placer)
        for shot in history:
            scores[shot.x, shot.y] = -1
        return divmod(int(scores.argmax()), rules.height)

    def close(self, only: Recipe | None = None) -> None:
        """End the players that serve heatmaps, or `only` one. The next heatmap starts a new one."""
        with self._lock:
            for recipe in list(self._live):
                if only is None or recipe == only:
                    _, player = self._live.pop(recipe)
                    if isinstance(player, Program):
                        player.close()
