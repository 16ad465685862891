"""The players and placers on offer. A request can pick from them, and can never add one."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.agents.storage.catalog import pretrained_names
from battleship.arena.referee import play_games
from battleship.arena.spec import PlayerSpec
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


def _trained_rules(spec: PlayerSpec) -> Rules | None:
    rules = spec.metadata.get("rules")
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
        self._specs = line_up(players, rules, checkpoints, code=code)
        self._named = list(self._specs)
        for name in ("champion", *reversed(BASELINES), *pretrained_names()):
            self._specs.setdefault(name, find_player(name).snapshot())
        self.names = list(self._specs)
        self._has_heatmap: dict[str, bool] = {}
        # Players that serve heatmaps. Some are processes, so each has one, for the latest rules.
        self._live: dict[PlayerSpec, tuple[Rules, Any]] = {}
        self._lock = RLock()  # a player may reuse its buffers from call to call

    def _spec(self, name: str) -> PlayerSpec:
        if name not in self._specs:
            raise unknown("player", name[:60], self.names)
        return self._specs[name]

    def placer(self, name: str | None, rules: Rules) -> Placer:
        """A placer on offer. None is the rules' placement."""
        if name is not None and name not in self.placers:
            raise unknown("placer", name[:60], self.placers)
        return as_placer(name, rules)

    def learns(self, name: str) -> bool:
        """Whether this is `adaptive`."""
        return self._spec(name) == find_player("adaptive")

    def takes_a_prior(self, name: str) -> bool:
        """Whether the player can be told the other side's habits."""
        return self._spec(name) in map(find_player, TAKE_A_PRIOR)

    def describe(self, name: str, rules: Rules) -> dict[str, Any]:
        """What the page says about a player, and what it may ask of it."""
        spec = self._spec(name)
        return {
            "name": name,
            "about": ABOUT.get(spec.words[0] if spec.kind == "baseline" else spec.kind, ""),
            "caveat": self.caveat(name, rules),
            "heatmap": self.has_heatmap(name, rules),
            "learns": self.learns(name),
            "prior": self.takes_a_prior(name),
        }

    def caveat(self, name: str, rules: Rules) -> str | None:
        """A sentence for a network that was trained for other rules."""
        trained = _trained_rules(self._spec(name))
        if trained is None or describe_rules(trained) == describe_rules(rules):
            return None
        return f"Trained for other rules: {describe_rules(trained)}."

    def fits(self, name: str, rules: Rules) -> bool:
        """False for a pretrained agent with a memory, on a board of another size than its own."""
        spec = self._spec(name)
        trained, seen = _trained_rules(spec), spec.metadata.get("observation")
        if name in self._named or not (trained and seen and seen["name"] == "last"):
            return True
        return (trained.width, trained.height) == (rules.width, rules.height)

    def as_it_is_now(self, name: str) -> PlayerSpec:
        """A player with its hashes. A class is read anew for each game, so it may have changed."""
        spec = self._spec(name)
        return spec.snapshot() if spec.kind == "class" else spec

    def rename(self, name: str, title: str) -> None:
        """List a player from the command line as `title`, if that is free. Both names work."""
        if name in self._named and title not in self._specs:
            self._specs[title] = self._specs[name]
            self.names[self.names.index(name)] = title

    def has_heatmap(self, name: str, rules: Rules) -> bool:
        """Whether a player can show its scores. No network is loaded."""
        spec = self._spec(name)
        if spec.kind != "class":
            if name not in self._has_heatmap:
                self._has_heatmap[name] = spec.has_heatmap(self.rules)
            return self._has_heatmap[name]
        self.close(spec)  # a class is read anew, as its files may have been edited
        try:
            return spec.has_heatmap(rules)
        except BattleshipError:  # it no longer loads, and forfeits its games with the reason
            return False

    def play(
        self, name: str, board: Board, seed: int, past: Sequence[Sequence[Shot]] = ()
    ) -> PlayedGame:
        """Let a player play a map to the end, under the referee that scores evaluations.

        `past` holds the earlier games of a player that `learns`.
        """
        player: PlayerSpec | Adaptive = self._spec(name)
        if past:
            player = Adaptive(board.rules, seed)
            player.remember(*past)
        [game] = play_games(player, [board], seed)
        return PlayedGame(name, board.replay(game.cells), game.fault)

    def heatmap_for_game(self, name: str, rules: Rules) -> tuple[str | None, str | None]:
        """A `PlayedGame`'s `heatmap_player` and `note`, for a game that this player played."""
        spec = self._spec(name)
        if not self.has_heatmap(name, rules):
            return None, NO_HEATMAP
        if spec.kind == "class":
            return name, NEW_INSTANCE
        if spec.words == ("robust",):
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
        spec = self._spec(name)
        if placer:
            self.placer(placer, rules)  # refuses one that is not on offer
            if self.takes_a_prior(name):
                spec = find_player(f"{spec.words[0]}@{placer}")
        with self._lock:
            if spec not in self._live or self._live[spec][0] != rules:
                self.close(spec)
                self._live[spec] = rules, spec.check(rules)
            _, player = self._live[spec]
            if not isinstance(player, HasHeatmap):
                self.close(spec)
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

    def close(self, only: PlayerSpec | None = None) -> None:
        """End the players that serve heatmaps, or `only` one. The next heatmap starts a new one."""
        with self._lock:
            for spec in list(self._live):
                if only is None or spec == only:
                    _, player = self._live.pop(spec)
                    if isinstance(player, Program):
                        player.close()
