"""What the page can ask for. Each method takes a checked request and returns JSON."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from itertools import count
from threading import Lock

from battleship.belief import ImpossibleHistory, posterior
from battleship.game.dealing import generate_maps
from battleship.game.rules import Result, Rules, Shot
from battleship.support.errors import BattleshipError
from battleship.support.seeds import derive_seed
from battleship.web import messages
from battleship.web.match import Match, Matches
from battleship.web.messages import Json, read_history, write_match, write_percent, write_ships
from battleship.web.notation import in_words, ship_names
from battleship.web.replays import SavedGames
from battleship.web.roster import Recording, Roster


@lru_cache(maxsize=2048)
def _odds(history: tuple[Shot, ...], rules: Rules, exact: bool) -> Json:
    try:
        belief = posterior(history, rules) if exact else posterior(history, rules, budget=0)
    except ImpossibleHistory as error:
        raise ImpossibleHistory(in_words(str(error), rules), error.turn) from None
    # The count is text, because it can be too large for JavaScript's numbers.
    layouts = f"{belief.count:,}" if belief.exact else None
    return {"percent": write_percent(belief.probability), "exact": belief.exact, "count": layouts}


class Api:
    """One server's state. Its methods run in worker threads."""

    def __init__(
        self, roster: Roster, evaluation: SavedGames | None = None, seed: int | None = None
    ) -> None:
        self._roster, self._rules, self._evaluation = roster, roster.rules, evaluation
        self._seed = secrets.randbits(128) if seed is None else seed
        self._games, self._fleets = count(), count()
        self._matches = Matches()
        self._lock = Lock()

    def prepare(self) -> None:
        """Do what the page needs in order to open. Rules too crowded to deal fail here."""
        generate_maps(1, 0, self._rules)
        self.setup(messages.Nothing())

    def warm_up(self) -> None:
        """Load or compile the other kernels, while the person is still placing ships."""
        history = self._roster.watch("champion", 1).board.history
        _odds(tuple(history[:-1]), self._rules, True)
        _odds((), self._rules, False)

    def setup(self, _: messages.Nothing) -> Json:
        roster = self._roster
        return {
            "rules": asdict(self._rules),
            "ships": ship_names(self._rules),
            "players": [
                {"name": name, "about": roster.about(name), "heatmap": roster.has_heatmap(name)}
                for name in roster.names
            ],
            "evaluation": self._evaluation.summary if self._evaluation else None,
        }

    def random_fleet(self, _: messages.Nothing) -> Json:
        seed = derive_seed(self._seed, next(self._fleets))
        return {"ships": write_ships(generate_maps(1, seed, self._rules, stream="fleet")[0])}

    def new_game(self, request: messages.NewGame) -> Json:
        fleet = request.board(self._rules)
        seed = derive_seed(self._seed, next(self._games))
        match = Match(self._roster, request.opponent, fleet, seed)
        with self._lock:
            return write_match(self._matches.add(match), match)

    def game(self, _: messages.Nothing, key: str) -> Json:
        with self._lock:
            return write_match(key, self._matches.get(key))

    def fire(self, cell: messages.Cell, key: str) -> Json:
        with self._lock:
            match = self._matches.get(key)
            match.fire(cell.x, cell.y)
            return write_match(key, match)

    def resign(self, _: messages.Nothing, key: str) -> Json:
        with self._lock:
            match = self._matches.get(key)
            match.resign()
            return write_match(key, match)

    def watch(self, race: messages.Race) -> Json:
        return self._show([self._roster.watch(name, race.map) for name in race.players])

    def replay(self, choice: messages.GameChoice) -> Json:
        if not self._evaluation:
            raise BattleshipError("There is no evaluation to replay. Start with replay=FOLDER.")
        return self._show([self._evaluation.recording(choice.player, choice.maps, choice.game)])

    def _show(self, recordings: Sequence[Recording]) -> Json:
        games = [
            {
                "player": recording.player,
                "shots": messages.write_shots(recording.board.history),
                "failure": recording.failure,
                "no_heatmap": self._roster.why_no_heatmap(recording.player),
            }
            for recording in recordings
        ]
        return {"ships": write_ships(recordings[0].board), "games": games}

    def heatmap(self, query: messages.PlayerQuery) -> Json:
        history = self._possible_history(query)
        return {"percent": write_percent(self._roster.heatmap(query.player, history))}

    def odds(self, query: messages.OddsQuery) -> Json:
        return _odds(read_history(query.history, self._rules), self._rules, query.exact)

    def advice(self, query: messages.PlayerQuery) -> Json:
        history = self._possible_history(query)
        if sum(shot.result != Result.MISS for shot in history) == sum(self._rules.fleet):
            return {"shot": None}
        return {"shot": asdict(messages.Cell(*self._roster.advise(query.player, history)))}

    def _possible_history(self, query: messages.PlayerQuery) -> tuple[Shot, ...]:
        history = read_history(query.history, self._rules)
        _odds(history, self._rules, False)  # raises if no layout fits
        return history
