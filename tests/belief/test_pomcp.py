import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from battleship import Rules, generate_maps
from battleship.arena.referee import play_games

POMCP = runpy.run_path(str(Path(__file__).parents[2] / "examples/pomcp.py"))["POMCP"]


@pytest.mark.parametrize("sinks", ["anonymous", "hits"])
def test_the_example_plans_nearly_as_well_as_can_be(sinks):
    """The optimum is about 8.8 turns, and `hunt_target` takes 11.2."""
    maps = generate_maps(20, 0, Rules(4, 4, (3, 2), sinks=sinks))
    games = play_games(partial(POMCP, simulations=40), maps)
    assert all(game.finished and len(set(game.cells)) == game.turns for game in games)
    assert np.mean([game.turns for game in games]) < 10
