"""Scoring a network, as it trains, on maps that training never sees."""

import copy
from functools import partial
from pathlib import Path
from statistics import fmean

from battleship import luck
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts
from battleship.agents.player import NetworkPlayer
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.training.build import make_placer
from battleship.arena.referee import Game, play_games
from battleship.game.placers import generate_maps
from battleship.game.strategy import Maker
from battleship.support.console import progress_bar
from battleship.support.errors import BattleshipError, warn

SAMPLES = 32  # layouts behind each chance: fewer than in scoring, as time counts here
SHORT_WAIT, STEPS_A_SECOND = 10, 3000
PLAIN, ADJUSTED = "validation_turns", "validation_adjusted"


def _values_worth_the_wait(config: TrainConfig) -> list[luck.Value]:
    """The choice ignores the cache, so that a seed gives the same `best` on every run."""
    wait = sum(map(luck.seconds_to_learn, config.envs))
    if not config.reward.get("potential") and wait > max(SHORT_WAIT, config.steps / STEPS_A_SECOND):
        raise luck.Unavailable("Learning a value for these rules would take longer than this run.")
    with progress_bar() as bar:
        return [luck.value_for(rules, bar) for rules in config.envs]


class Validator:
    """The same maps for every seed, with nothing revealed. A mix of rules gets each one's maps.

    Its games go on past training's `max_turns`, as a game that was cut short would pass for a win.
    """

    def __init__(self, config: TrainConfig, parts: Parts) -> None:
        self.config = config
        placers = [make_placer(config, parts, rules) for rules in config.envs]
        self.maps = [
            generate_maps(config.validation.games, 0, rules, "validation", placer)
            for rules, placer in zip(config.envs, placers, strict=True)
        ]
        self._values: list[luck.Value] = []
        # Luck is known under the rules' own placement alone.
        if config.validation.adjust and all(placer.is_default for placer in placers):
            try:
                self._values = _values_worth_the_wait(config)
            except luck.Unavailable as reason:
                warn(f"Validation uses plain turns. {reason}")
        self.measure = ADJUSTED if self._values else PLAIN  # the score that chooses `best`

    def score(self, player: Maker, adjust: bool = True) -> tuple[dict[str, float], Game]:
        """A player's mean turns, plain and if possible luck-adjusted; and its first game."""
        games = [play_games(player, maps) for maps in self.maps]
        scores = {PLAIN: fmean(game.turns for played in games for game in played)}
        if self._values and adjust:
            sets = zip(self._values, self.maps, games, strict=True)
            scores[ADJUSTED] = fmean(luck.adjusted_turns(*s, samples=SAMPLES).mean() for s in sets)
        return scores, games[0][0]

    def validate(self, network: Network) -> tuple[dict[str, float], Game]:
        """The same for a network."""
        return self.score(partial(NetworkPlayer, network, symmetry=False))

    def score_of_file(self, path: Path, like: Network) -> float | None:
        """The score of a run's `best`, which may be newer than its resume state, or a copy."""
        if not path.exists():
            return None
        best = load_checkpoint(path)
        if self.measure in best.metadata:
            return best.metadata[self.measure]
        if not best.fits(like):
            raise BattleshipError(f"{path} is not this run's network. Move it away.")
        network = copy.deepcopy(like)
        network.load_state_dict(best.weights)
        return self.validate(network)[0][self.measure]
