"""The champion's learned correction. An effort of 1 leaves it on, with no search."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import sem

from battleship import Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.baselines.champion import Champion
from battleship.luck import adjusted_turns, value_for


@pytest.mark.parametrize("rules", ["contest", "named", "hasbro"])
def test_it_chooses_among_the_hand_written_rules_best_cells(rules):
    rule, corrected = make_player("champion-fast", rules=rules), Champion(rules, effort=1)
    (board,), changed = generate_maps(1, rules=rules), 0
    for cell in play_games(partial(Champion, effort=1), [board])[0].cells:
        y, x = divmod(cell, 10)
        scores, own = rule.heatmap(board.history), corrected.heatmap(board.history)
        assert own[x, y] == pytest.approx(own.max())
        assert scores[x, y] >= max(np.sort(scores, axis=None)[-12], 0.4 * scores.max())
        assert ((own > 0) == (scores > 0)).all()
        changed += scores[x, y] < 0.999 * scores.max()
        board.fire(x, y)
    assert board.won
    assert changed


@pytest.mark.parametrize("options", [{"rules": Rules(10, 11)}, {"placer": "edges"}])
def test_other_boards_and_priors_go_without_it(options):
    with_it, without = (Champion(effort=effort, **options).heatmap([]) for effort in (1, 0))
    assert with_it.tolist() == without.tolist()


@pytest.mark.slow
def test_it_saves_turns():
    maps, value = generate_maps(600), value_for("contest")
    before, after = (
        adjusted_turns(value, maps, play_games(partial(Champion, effort=effort), maps))
        for effort in (0, 1)
    )
    assert (before - after).mean() > 2 * sem(before - after)
