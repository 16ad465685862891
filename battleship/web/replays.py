"""The games of a saved evaluation or duel, to look up by player and map."""

from itertools import groupby
from pathlib import Path
from statistics import fmean

from battleship.arena.results import (
    DuelResults,
    PlayerResults,
    Replay,
    Results,
    load_replays,
    load_results,
)
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, unknown
from battleship.support.seeds import derive_seed
from battleship.web.messages import Json
from battleship.web.roster import PlayedGame, Roster

NOT_OFFERED = "None: name the player that was scored with ckpt= or players= to see one"
CHANGED = "None: the player of this name has changed since, or is not the one that was scored"
OTHER_SETTINGS = "From the weights that were scored, but with other code or another symmetry="
LATER_IN_SERIES = "Not from the instance that fired, which had played earlier games of its series"
UNCHECKED = "Matched by name alone: these results have no hash, so the player may have changed"


class SavedGames:
    """Results held in memory. Their names are labels, and never cause a file to be read."""

    def __init__(self, folder: Path) -> None:
        results, replays = load_results(folder), load_replays(folder)
        self.rules, self._series = results.rules, results.series
        self._results = {player.name: player for player in results.players}
        if not replays:
            raise BattleshipError("The evaluation holds no games.")
        self._games = {name: list(games) for name, games in groupby(replays, lambda r: r.player)}
        self.players = list(self._games)
        players = [
            _standing(self._results[name], games, results) for name, games in self._games.items()
        ]
        # The page remembers its place under this id, so another evaluation starts afresh.
        self.summary: Json = {
            "id": str(derive_seed(players)),
            "maps": players[0]["maps"],
            "players": players,
        }

    def name_players(self, roster: Roster) -> None:
        """Give each player from the command line the name that it has in the evaluation's table."""
        for player in self._results.values():
            twin = _same_player(player, roster)
            if twin and twin not in self._results:
                roster.rename(twin, player.name)

    def game(
        self, roster: Roster, player: str, maps: str | None = None, game: int | None = None
    ) -> PlayedGame:
        """A player's game. The defaults are the first file of maps, and the worst game."""
        if player not in self._games:
            raise unknown("player in the evaluation", player[:60], self.players)
        standing = self.summary["players"][self.players.index(player)]
        if game is None:
            maps, game = standing["worst"]["maps"], standing["worst"]["game"]
        maps = standing["maps"][0] if maps is None else maps
        if not (games := [replay for replay in self._games[player] if replay.maps == maps]):
            raise unknown("maps", maps[:60], standing["maps"])
        if not 1 <= game <= len(games):
            raise BattleshipError(f"{maps} has games 1 to {len(games)}, not {game}.")
        replay, results = games[game - 1], self._results[player]
        failure = None if replay.finished else _fault(results, replay)
        name, note = _heatmap_for(results, roster, self.rules)
        first_of_series = (game - 1) % (self._series or 1) == 0
        if name and not first_of_series:
            note = LATER_IN_SERIES
        board = replay.board()
        outcome = [replay.note] if replay.note else []
        if replay.finished and replay.turns > board.turns:
            outcome.append(f"With the turns lost to illegal moves, it scored {replay.turns}.")
        return PlayedGame(player, board, failure, name, note, " ".join(outcome) or None)


def _fault(player: PlayerResults, replay: Replay) -> str:
    """Why a game is unfinished."""
    shots = replay.board().turns
    if shots == replay.turns:
        fallback = f"turn {shots}: reached the turn cap"
    elif not shots and player.not_played_reason:
        fallback = player.not_played_reason
    else:
        fallback = (
            f"turn {shots + 1}: results.json lists only the first {len(player.faults)} faults"
        )
    reasons = (f.what for f in player.faults if (f.maps, f.game) == (replay.maps, replay.game))
    return f"{next(reasons, fallback)} (scored as {replay.turns})"


def _same_player(player: PlayerResults, roster: Roster) -> str | None:
    """The player on offer that was scored, or else one with its weights. Its own name is best."""
    offered = {name: roster.as_it_is_now(name) for name in roster.names}
    twins = [name for name in offered if offered[name].fingerprint == player.fingerprint]
    if not twins and player.sha256:
        twins = [name for name in offered if offered[name].sha256 == player.sha256]
    return player.name if player.name in twins else next(iter(twins), None)


def _heatmap_for(
    player: PlayerResults, roster: Roster, rules: Rules
) -> tuple[str | None, str | None]:
    """Whose heatmap goes with an entrant's games, and what to say about it."""
    if twin := _same_player(player, roster):
        if player.fingerprint in (None, roster.as_it_is_now(twin).fingerprint):
            return roster.heatmap_for_game(twin, rules)
        return twin, OTHER_SETTINGS
    if player.name not in roster.names:
        return None, NOT_OFFERED
    if player.fingerprint or player.sha256:
        return None, CHANGED
    name, note = roster.heatmap_for_game(player.name, rules)
    return name, UNCHECKED if name else note


def _standing(player: PlayerResults, games: list[Replay], results: Results) -> Json:
    """What the page lists of a player. In a duel, `against` gives its maps for each opponent."""
    maps = list(dict.fromkeys(replay.maps for replay in games))
    against = {}
    if isinstance(results, DuelResults):
        for pairing in results.pairings:
            if pairing.one == player.name:
                against[pairing.other] = pairing.maps[0]
            elif pairing.other == player.name:
                against[pairing.one] = pairing.maps[1]
    games = sorted(games, key=lambda replay: (not replay.finished, replay.turns))
    picks = {"best": games[0], "median": games[len(games) // 2], "worst": games[-1]}
    return {
        "name": player.name,
        "label": player.label,
        "games": len(games),
        "mean": fmean(replay.turns for replay in games),
        "maps": maps,
        "against": against,
        **{key: {"maps": pick.maps, "game": pick.game} for key, pick in picks.items()},
    }
