"""Scoring a network, as it trains, on maps that training never sees."""

from collections.abc import Sequence
from statistics import fmean

from battleship import luck
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import Network
from battleship.agents.player import NetworkPlayer
from battleship.arena.referee import Game, play_games
from battleship.game.placer import Placer
from battleship.game.placers import generate_maps
from battleship.support.console import progress_bar
from battleship.support.errors import warn

SAMPLES = 32  # layouts behind each chance: fewer than in scoring, as time counts here
PLAIN, ADJUSTED = "validation_turns", "validation_adjusted"


class Validator:
    """The same maps for every seed, with the real rules and nothing revealed."""

    def __init__(self, config: TrainConfig, placer: Placer) -> None:
        self.config = config
        self.maps = generate_maps(config.validation.games, 0, config.env, "validation", placer)
        self._value: luck.Value | None = None
        if config.validation.adjust and placer.is_default:  # luck is known under that alone
            try:
                with progress_bar() as bar:
                    self._value = luck.value_for(config.env, bar)
            except luck.Unavailable as reason:
                warn(f"Validation uses plain turns. {reason}")
        self.measure = ADJUSTED if self._value else PLAIN  # the score that chooses `best`

    def scores(self, games: Sequence[Game], adjust: bool = True) -> dict[str, float]:
        """The mean turns of games on these maps: plain, and if it can be, luck-adjusted."""
        scores = {PLAIN: fmean(game.turns for game in games)}
        if self._value and adjust:
            adjusted = luck.adjusted_turns(self._value, self.maps, games, samples=SAMPLES)
            scores[ADJUSTED] = float(adjusted.mean())
        return scores

    def validate(self, network: Network) -> tuple[dict[str, float], list[Game]]:
        """The network's scores, and its games."""
        games = play_games(NetworkPlayer(network, self.config.env, symmetry=False), self.maps)
        return self.scores(games), games
