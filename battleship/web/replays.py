"""The games of a saved evaluation or duel, to look up by player and map."""

from pathlib import Path
from statistics import fmean

from battleship.arena.results import PlayerResults, Replay, load_replays, load_results
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, unknown
from battleship.support.seeds import derive_seed
from battleship.web.messages import Json
from battleship.web.roster import Recording, Roster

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
        maps = players[0]["maps"]
        # The page remembers its place under this id, so another evaluation starts afresh.
        self.summary: Json = {"id": str(derive_seed(players)), "maps": maps, "players": players}

    def name_players(self, roster: Roster) -> None:
        """Give each player from the command line the name that it has in the evaluation's table."""
        for player in self._results.values():
            twin = _same_player(player, roster)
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
        name, note = _heatmap_for(results, roster, self.rules)
        if name and (game - 1) % (self._series or 1):
            note = LATER_IN_SERIES
        board, outcome = replay.board(), [replay.note] if replay.note else []
        if replay.finished and replay.turns > board.turns:
            outcome.append(f"With the turns lost to illegal moves, it scored {replay.turns}.")
        return Recording(player, board, failure, name, note, " ".join(outcome) or None)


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
    twins = [name for name in roster.names if roster.fingerprint(name) == player.fingerprint]
    if not twins and player.sha256:
        twins = [name for name in roster.names if roster.sha256(name) == player.sha256]
    return player.name if player.name in twins else next(iter(twins), None)


def _heatmap_for(
    player: PlayerResults, roster: Roster, rules: Rules
) -> tuple[str | None, str | None]:
    """Whose heatmap goes with an entrant's games, and what to say about it."""
    if twin := _same_player(player, roster):
        if player.fingerprint in (None, roster.fingerprint(twin)):
            return roster.heatmap_for_game(twin, rules)
        return twin, OTHER_SETTINGS
    if player.name not in roster.names:
        return None, NOT_OFFERED
    if player.fingerprint or player.sha256:
        return None, CHANGED
    name, note = roster.heatmap_for_game(player.name, rules)
    return name, UNCHECKED if name else note


def _standing(name: str, games: list[Replay]) -> Json:
    maps = list(dict.fromkeys(replay.maps for replay in games))
    games.sort(key=lambda replay: (not replay.finished, replay.turns))
    picks = {"best": games[0], "median": games[len(games) // 2], "worst": games[-1]}
    mean = fmean(replay.turns for replay in games)
    places = {key: {"maps": pick.maps, "game": pick.game} for key, pick in picks.items()}
    return {"name": name, "games": len(games), "mean": mean, "maps": maps, **places}
