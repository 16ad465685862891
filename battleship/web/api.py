"""What the page can ask for. Each method takes a checked request and returns JSON."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from itertools import count
from threading import Lock

from battleship.belief import ImpossibleHistory, posterior
from battleship.belief.inference import BUDGET, require_possible
from battleship.game.placer import Placer
from battleship.game.placers import generate_maps
from battleship.game.rules import CONTEST, MAX_SIDE, PRESETS, Result, Rules, Shot
from battleship.support.errors import BattleshipError
from battleship.support.seeds import derive_seed
from battleship.web import messages, notation
from battleship.web.match import Match, NoSuchMatch, Options
from battleship.web.messages import Json
from battleship.web.replays import SavedGames
from battleship.web.roster import Roster

MAX_MATCHES = 200
QUICK_BUDGET = 20_000_000  # for the odds that stand in while a full count runs
BENCHMARKS = ("popgym", "pobax")  # presets that test an agent's memory, and are no games for people


@contextmanager
def _in_words(rules: Rules) -> Iterator[None]:
    """Word an impossible history with the page's names for cells and ships."""
    try:
        yield
    except ImpossibleHistory as error:
        raise ImpossibleHistory(notation.in_words(str(error), rules), error.turn) from None


@lru_cache(maxsize=2048)
def find_odds(
    history: tuple[Shot, ...], rules: Rules, exact: bool = True, placer: Placer | None = None
) -> Json:
    """The chances of a ship. Without a `placer`, fleets are taken to lie as the rules deal them."""
    with _in_words(rules):
        belief = posterior(history, rules, BUDGET if exact else QUICK_BUDGET, placer)
    return messages.write_odds(belief, history)


class Api:
    """One server's state. Its methods run in worker threads."""

    def __init__(
        self,
        roster: Roster,
        evaluation: SavedGames | None = None,
        seed: int | None = None,
        options: Options | None = None,
    ) -> None:
        self._roster, self._evaluation, self._options = roster, evaluation, options or Options()
        self._seed = secrets.randbits(128) if seed is None else seed
        self._games, self._fleets = count(), count()
        self._matches: dict[str, Match] = {}  # by unguessable id, the least recently used first
        self._lock = Lock()
        if evaluation:
            evaluation.name_players(roster)

    def _rules(self, request: messages.UnderRules) -> Rules:
        return request.rules or self._roster.rules

    def warm_up(self) -> None:
        """Load or compile the kernels, while the person is still placing ships."""
        history = self._roster.watch("champion", 1, CONTEST).board.history
        find_odds(tuple(history[:-1]), CONTEST)
        find_odds((), self._roster.rules, exact=False)

    def setup(self, request: messages.UnderRules) -> Json:
        roster, rules = self._roster, self._rules(request)
        generate_maps(1, 0, rules)  # rules too crowded to deal fail here
        players = [
            roster.describe(name, rules) for name in roster.names if roster.fits(name, rules)
        ]
        presets = {
            name: asdict(preset)
            for name, preset in PRESETS.items()
            if preset == roster.rules or not name.startswith(BENCHMARKS)
        }
        return {
            "rules": asdict(rules),
            "summary": notation.describe_rules(rules),
            "ships": notation.ship_names(rules),
            "symbols": rules.symbols,
            "letters": notation.ship_letters(rules),
            "presets": presets,
            "max_side": MAX_SIDE,
            "sinks": notation.SINKS_IN_WORDS,
            "options": asdict(self._options),
            "players": players,
            "placers": roster.placers,
            "evaluation": self._evaluation.summary if self._evaluation else None,
        }

    def random_fleet(self, request: messages.UnderRules) -> Json:
        seed = derive_seed(self._seed, next(self._fleets))
        [fleet] = generate_maps(1, seed, self._rules(request), stream="fleet")
        return {"ships": messages.write_ships(fleet)}

    def new_game(self, request: messages.NewGame) -> Json:
        fleet = request.board(self._rules(request))
        seed = derive_seed(self._seed, next(self._games))
        after = self._matches.get(request.after or "")
        options = request.options or self._options
        match = Match(self._roster, request.opponent, fleet, seed, options, after)
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._matches[key] = match
            if len(self._matches) > MAX_MATCHES:
                del self._matches[next(iter(self._matches))]
            game = messages.write_match(key, match)
        return game | {"forgotten": bool(request.after and not after)}

    @contextmanager
    def _match(self, key: str) -> Iterator[Match]:
        """A match, which no other request touches meanwhile."""
        with self._lock:
            if key not in self._matches:
                raise NoSuchMatch(
                    f"That game is gone. The server keeps the latest {MAX_MATCHES}, until it stops."
                )
            self._matches[key] = self._matches.pop(key)  # now the most recently used
            yield self._matches[key]

    def game(self, _: messages.Nothing, key: str) -> Json:
        with self._match(key) as match:
            return messages.write_match(key, match)

    def lessons(self, _: messages.Nothing, key: str) -> Json:
        """What the opponent would know in a game that followed this one."""
        with self._match(key) as match:
            return messages.write_lessons(match.remembered, match.fleet.rules)

    def fire(self, cell: messages.Cell, key: str) -> Json:
        with self._match(key) as match:
            match.fire(cell.x, cell.y)
            return messages.write_match(key, match)

    def resign(self, _: messages.Nothing, key: str) -> Json:
        with self._match(key) as match:
            match.resign()
            return messages.write_match(key, match)

    def watch(self, query: messages.WatchQuery) -> Json:
        rules = self._rules(query)
        return messages.write_games(
            [self._roster.watch(name, query.map, rules) for name in query.players]
        )

    def replay(self, choice: messages.GameChoice) -> Json:
        if not self._evaluation:
            raise BattleshipError("There is no evaluation to replay. Start with replay=FOLDER.")
        game = self._evaluation.game(self._roster, choice.player, choice.maps, choice.game)
        return messages.write_games([game])

    def heatmap(self, query: messages.PlayerQuery) -> Json:
        history, rules = self._possible_history(query), self._rules(query)
        aim = (query.aim.x, query.aim.y) if query.aim else None
        scores = self._roster.heatmap(query.player, history, rules, query.placer, aim)
        return {"percent": messages.write_percent(scores)}

    def odds(self, query: messages.OddsQuery) -> Json:
        rules = self._rules(query)
        placer = self._roster.placer(query.placer, rules) if query.placer else None
        return find_odds(messages.read_history(query.history, rules), rules, query.exact, placer)

    def advice(self, query: messages.PlayerQuery) -> Json:
        history, rules = self._possible_history(query), self._rules(query)
        struck = {(shot.x, shot.y) for shot in history if shot.result != Result.MISS}
        if len(struck) == sum(rules.fleet):
            return {"shot": None}
        shot = self._roster.advise(query.player, history, rules, query.placer)
        return {"shot": asdict(messages.Cell(*shot))}

    def _possible_history(self, query: messages.PlayerQuery) -> tuple[Shot, ...]:
        rules = self._rules(query)
        history = messages.read_history(query.history, rules)
        with _in_words(rules):
            require_possible(history, rules)
        return history
