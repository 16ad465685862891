"""The games of a saved evaluation, to look up by player and map."""

from collections.abc import Iterable
from statistics import fmean

from battleship.arena.results import Replay
from battleship.support.errors import BattleshipError, unknown
from battleship.support.seeds import derive_seed
from battleship.web.messages import Json
from battleship.web.roster import Recording


class SavedGames:
    """Replays held in memory. The names in them are labels, and never cause a file to be read."""

    def __init__(self, replays: Iterable[Replay]) -> None:
        self._games: dict[str, dict[str, dict[int, Replay]]] = {}
        ranked: dict[str, list[Replay]] = {}
        for replay in replays:
            files = self._games.setdefault(replay.player, {})
            files.setdefault(replay.maps, {})[replay.game] = replay
            ranked.setdefault(replay.player, []).append(replay)
        if not ranked:
            raise BattleshipError("The evaluation holds no games.")
        self.players = list(ranked)
        self.rules = ranked[self.players[0]][0].board().rules
        players = [_standing(name, games) for name, games in ranked.items()]
        maps = list(self._games[self.players[0]])
        # The page remembers its place under this id, so another evaluation starts afresh.
        self.summary: Json = {"id": str(derive_seed(players)), "maps": maps, "players": players}

    def recording(self, player: str, maps: str | None = None, game: int | None = None) -> Recording:
        """A player's game. The defaults are the first file of maps, and the worst game."""
        if player not in self._games:
            raise unknown("player in the evaluation", player[:60], self.players)
        files = self._games[player]
        if game is None:
            worst = self.summary["players"][self.players.index(player)]["worst"]
            maps, game = worst["maps"], worst["game"]
        maps = next(iter(files)) if maps is None else maps
        if maps not in files:
            raise unknown("maps", maps[:60], files)
        games = files[maps]
        if game not in games:
            raise BattleshipError(f"{maps} has games {min(games)} to {max(games)}, not {game}.")
        replay = games[game]
        failure = None if replay.finished else f"scored as {replay.turns}"
        return Recording(player, replay.board(), failure)


def _standing(name: str, games: list[Replay]) -> Json:
    games.sort(key=lambda replay: (not replay.finished, replay.turns))
    picks = {"best": games[0], "median": games[len(games) // 2], "worst": games[-1]}
    mean = fmean(replay.turns for replay in games)
    places = {key: {"maps": pick.maps, "game": pick.game} for key, pick in picks.items()}
    return {"name": name, "games": len(games), "mean": mean, **places}
