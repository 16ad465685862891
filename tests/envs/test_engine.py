"""The engine against the plain-Python Board, and the rewards against hand-worked games."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from battleship import BattleshipError, Board, Result, Rules, generate_maps, save_maps
from battleship.compose.composing import compose_data
from battleship.envs import BattleshipEnv, Reward
from battleship.envs.engine import FINISHED, Engine
from battleship.envs.rewards import PRESETS
from battleship.game.rules import PRESETS as RULES

TINY = Board.from_text("""
    . . B
    . . B
    A A A
""")

rules_strategy = st.builds(
    Rules,
    width=st.integers(5, 7),
    height=st.integers(5, 6),
    fleet=st.sampled_from([(3, 2, 2), (1, 4), (2, 1, 1)]),
    touching=st.booleans(),
    sinks=st.sampled_from(["anonymous", "named", "silent", "hits"]),
)


def rewards_of(reward, actions):
    env = BattleshipEnv(TINY.rules, reward=reward, maps=[TINY])
    env.reset()
    return [env.step(action)[1] for action in actions]


@settings(max_examples=40)
@given(rules_strategy, st.integers(0, 1000))
def test_the_engine_answers_as_the_board_does(rules, seed):
    boards = generate_maps(3, seed, rules)
    engine = Engine(3, rules, maps=boards)
    engine.reset(np.arange(3))
    for cells in np.random.default_rng(seed).integers(rules.cells, size=(150, 3)):
        engine.fire(cells)
        for board, cell in zip(boards, cells, strict=True):
            if not board.won:
                board.fire(cell % rules.width, cell // rules.width)
    for game, board in enumerate(boards):
        firsts = {}
        for shot in board.history:
            firsts.setdefault(shot[:2], shot)
        assert engine.histories.shots(game) == list(firsts.values())
        assert (engine.turns[game], engine.status[game] == FINISHED) == (board.turns, board.won)


def test_each_term_pays_when_it_should():
    game = [4, 0, 0, 1, 2, 5, 8]  # miss, hit, repeat, hit, sink, hit, sink
    nothing = {"turn": 0, "hit": 0}
    expected = {
        "turn": [1, 1, 1, 1, 1, 1, 1],
        "hit": [0, 1, 0, 1, 1, 1, 1],
        "sink": [0, 0, 0, 0, 1, 0, 1],
        "repeat": [0, 0, 1, 0, 0, 0, 0],
        "proximal": [0, 0, 0, 1, 1, 2, 1],
        "win": [0, 0, 0, 0, 0, 0, 1],
    }
    for term, amounts in expected.items():
        assert rewards_of(nothing | {term: 1}, game) == amounts, term
    assert rewards_of("classic", game) == pytest.approx([-1, 14, -10, 24, 24, 34, 24 + 1000 / 7])


@settings(max_examples=30)
@given(st.lists(st.sampled_from([0, 3, 4, 6, 7]), max_size=30))
def test_under_hits_a_game_returns_its_ship_cells_minus_its_turns(detour):
    game = [*detour, 0, 1, 2, 5, 8]
    assert sum(rewards_of("hits", game)) == 5 - len(game)


def test_the_classic_reward_pays_for_slow_play():
    board = generate_maps(1)[0]
    perfect = [x + 10 * y for ship in board.ships for x, y in ship.cells]
    returns = []
    for game in (perfect, sorted(set(range(100)) - set(perfect)) + perfect):
        env = BattleshipEnv(reward="classic", maps=[board])
        env.reset()
        returns.append(sum(env.step(action)[1] for action in game))
    assert returns[1] > 5 * returns[0]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_the_same_in_python_and_in_its_config(name):
    assert compose_data("train", [f"reward={name}"])["reward"] == asdict(PRESETS[name])


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ("shapd", "Did you mean shaped"),
        ({"hti": 1}, "Did you mean hit"),
        ({"win": np.nan}, "finite"),
    ],
)
def test_a_bad_reward_is_named(reward, message):
    with pytest.raises(BattleshipError, match=message):
        BattleshipEnv(reward=reward)


def test_a_function_of_the_step_is_told_what_happened():
    told = []

    def reward(step):
        fields = ("x", "y", "turn", "hit", "sink", "repeat", "won", "hits_around")
        told.append([getattr(step, field).item() for field in fields])
        return step.x + 10.0 * step.y

    assert rewards_of(reward, [4, 0, 0, 1, 2, 5, 8]) == [11, 0, 0, 1, 2, 12, 22]
    assert told[0] == [1, 1, 1, False, False, False, False, 0]
    assert told[2] == [0, 0, 3, False, False, True, False, 0]
    assert told[6] == [2, 2, 7, True, True, False, True, 1]


@pytest.mark.parametrize("name", RULES)
def test_rules_by_name_are_those_of_the_config(name):
    assert BattleshipEnv(name).rules == Rules(**compose_data("train", [f"env={name}"])["env"])


def test_a_partial_override_keeps_the_other_terms():
    assert rewards_of({"hit": 3}, [4, 0]) == rewards_of(Reward(hit=3), [4, 0]) == [-1, 2]


def test_maps_from_a_file_come_in_order_and_a_seed_rewinds(tmp_path):
    boards = generate_maps(2, 5)
    save_maps(tmp_path / "maps.json", boards)
    env = BattleshipEnv(maps=tmp_path / "maps.json", render_mode="ansi", reveal=True)
    seen = []
    for seed in (None, None, None, 3):
        env.reset(seed=seed)
        seen.append(env.render())
    assert seen == [boards[index].text(reveal=True) for index in (0, 1, 0, 0)]
    assert boards[0].fire(*boards[0].ships[0].cells[0]) is Result.HIT
