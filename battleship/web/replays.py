"""The games of a saved evaluation, to look up by player and map."""

from pathlib import Path
from statistics import fmean

from battleship.arena.results import PlayerResults, Replay, load_replays, load_results
from battleship.support.errors import BattleshipError, unknown
from battleship.support.seeds import derive_seed
from battleship.web.messages import Json
from battleship.web.roster import NO_HEATMAP, Recording, Roster

NOT_OFFERED = "None: name it with ckpt= or players= to see one"
NOT_FOUND = "None: no file on offer is the one that was scored. Name that one with ckpt="
CHANGED = "None: the checkpoint has changed since this evaluation"
UNCHECKED = "This evaluation has no hash of the checkpoint, which may have changed since"


class SavedGames:
    """An evaluation held in memory. Its names are labels, and never cause a file to be read."""

    def __init__(self, folder: Path) -> None:
        results, replays = load_results(folder), load_replays(folder)
        self.rules = results.rules
        self._results = {player.name: player for player in results.players}
        self._games: dict[str, dict[str, dict[int, Replay]]] = {}
        ranked: dict[str, list[Replay]] = {}
        for replay in replays:
            files = self._games.setdefault(replay.player, {})
            files.setdefault(replay.maps, {})[replay.game] = replay
            ranked.setdefault(replay.player, []).append(replay)
        if not ranked:
            raise BattleshipError("The evaluation holds no games.")
        self.players = list(ranked)
        players = [_standing(name, games) for name, games in ranked.items()]
        maps = list(self._games[self.players[0]])
        # The page remembers its place under this id, so another evaluation starts afresh.
        self.summary: Json = {"id": str(derive_seed(players)), "maps": maps, "players": players}

    def name_players(self, roster: Roster) -> None:
        """Give each checkpoint on offer the name that it has in the evaluation's table."""
        for player in self._results.values():
            twin = _same_file(player, roster)
            if twin and twin not in self._results:
                roster.rename(twin, player.name)

    def recording(
        self, roster: Roster, player: str, maps: str | None = None, game: int | None = None
    ) -> Recording:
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
        results = self._results[player]
        failure = None if replay.finished else _fault(results, replay)
        return Recording(player, replay.board(), failure, *_thinker(results, roster))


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


def _same_file(player: PlayerResults, roster: Roster) -> str | None:
    """The checkpoint on offer that was scored as `player`, under the same name if there is one."""
    twins = [
        name for name in roster.names if player.sha256 and roster.sha256(name) == player.sha256
    ]
    return player.name if player.name in twins else next(iter(twins), None)


def _thinker(player: PlayerResults, roster: Roster) -> tuple[str | None, str | None]:
    """Whose heatmap belongs to an evaluated player's games, and what to say about it."""
    if twin := _same_file(player, roster):
        return twin, None
    offered = player.name in roster.names
    trained = offered and roster.sha256(player.name)
    if player.sha256:
        return None, CHANGED if trained else NOT_FOUND
    if not offered:
        return None, NOT_OFFERED
    if not roster.has_heatmap(player.name):
        return None, NO_HEATMAP
    return player.name, UNCHECKED if trained else None


def _standing(name: str, games: list[Replay]) -> Json:
    games.sort(key=lambda replay: (not replay.finished, replay.turns))
    picks = {"best": games[0], "median": games[len(games) // 2], "worst": games[-1]}
    mean = fmean(replay.turns for replay in games)
    places = {key: {"maps": pick.maps, "game": pick.game} for key, pick in picks.items()}
    return {"name": name, "games": len(games), "mean": mean, **places}
