"""The potential and the luck-free terms, against answers that are found in other ways."""

import copy
from itertools import product

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy

from battleship import BattleshipError, Board, Result, Rules, Ship, generate_maps
from battleship.envs import BattleshipEnv, BattleshipVectorEnv
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.luck import Histories, value_for

TINY = Rules(4, 4, (3, 2), placement="uniform")
SMALL = Rules(5, 5, (3, 2))


def value_of(board):
    value = value_for(board.rules)
    return value(value.features(Histories.of(board.history, board.rules), [0])).item()


def test_the_potential_adds_the_same_to_every_game():
    env, dice, totals = (
        BattleshipEnv(SMALL, reward={"potential": 1.0}),
        np.random.default_rng(0),
        [],
    )
    for seed in range(8):
        env.reset(seed=seed)
        total, won = 0.0, False
        while not won:  # with repeats
            _, reward, won, _, _ = env.step(dice.integers(25))
            total += reward + 1
        totals.append(total)
    assert totals == pytest.approx([5 + value_of(generate_maps(1, 0, SMALL)[0])] * 8)


def all_layouts(rules):
    def spots(length):
        for x, y, lying in product(range(rules.width), range(rules.height), (True, False)):
            if (x + length <= rules.width) if lying else (y + length <= rules.height):
                yield Ship(x, y, length, lying)

    for ships in product(*map(spots, rules.fleet)):
        if len({cell for ship in ships for cell in ship.cells}) == sum(rules.fleet):
            yield Board(ships, rules)


@pytest.mark.parametrize("term", ["hit", "sink", "win", "potential"])
def test_a_luck_free_term_is_its_mean_over_all_layouts_that_fit(term):
    env = BattleshipEnv(TINY, reward={"turn": 0, "hit": 0, term: 1, "luck_free": True})
    for seed, truth in enumerate(generate_maps(4, 0, TINY)):
        env.reset(options={"map": truth})
        fitting = list(all_layouts(TINY))
        for cell in np.random.default_rng(seed).permutation(16).tolist():
            before, paid = value_of(truth), env.step(cell)[1]
            results = [board.fire(cell % 4, cell // 4) for board in fitting]
            values = {r: value_of(b) for r, b in dict(zip(results, fitting, strict=True)).items()}
            amounts = {
                "hit": [result != Result.MISS for result in results],
                "sink": [result == Result.SINK for result in results],
                "win": [board.won for board in fitting],
                "potential": [before - values[result] for result in results],
            }
            # The odds are exact once at most one ship is unhit, and an estimate before that.
            exact = any(shot.result != Result.MISS for shot in truth.history)
            spread = np.ptp(np.array(amounts[term], dtype=float))
            assert paid == pytest.approx(
                np.mean(amounts[term]), abs=1e-5 + 0.06 * spread * (not exact)
            )
            result = truth.fire(cell % 4, cell // 4)
            fitting = [board for board, r in zip(fitting, results, strict=True) if r == result]
            if truth.won:
                break


def test_a_luck_free_reward_tells_nothing_of_the_map():
    envs = BattleshipVectorEnv(40, SMALL, reward="shaped")
    envs.reset(seed=0)
    _, rewards, _, _, info = envs.step(np.full(40, 12))
    assert len(set(info["result"])) > 1
    assert len(set(rewards)) == 1


@pytest.mark.parametrize("reward", ["shaped", {"potential": 1.0}])
def test_the_three_envs_pay_alike_across_restarts_and_copies(reward):
    many = BattleshipVectorEnv(40, SMALL, reward=reward, autoreset_mode="SameStep")
    sb3, single = BattleshipVecEnv(1, SMALL, reward=reward), BattleshipEnv(SMALL, reward=reward)
    many.reset(seed=range(40))
    single.reset(seed=7)
    sb3.engine.map_source.position[:] = many._engine.map_source._apart[7]
    sb3.engine._start(np.arange(1), many._engine.ships[7:8])
    for actions in np.random.default_rng(0).integers(25, size=(200, 40)):
        single = copy.deepcopy(single) if actions[0] == 0 else single
        _, paid, won, _, _ = single.step(actions[7])
        assert many.step(actions)[1][7] == pytest.approx(paid)
        assert sb3.step(actions[7:8])[1][0] == pytest.approx(paid, abs=1e-5)
        if won:
            single.reset()


def first_reward(name="Battleship-v1", **options):
    env = gymnasium.make(f"battleship.envs:{name}", **options)
    env.reset(seed=0)
    return env.step(0)[1]


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_v0_keeps_its_shaped_and_v1_pays_hits_by_default():
    assert first_reward("Battleship-v0", reward="shaped") == first_reward() in (-1, 0)
    assert first_reward(reward="shaped") not in (-1, 0)


def test_shaped_takes_what_holds_and_a_typed_term_is_refused():
    lucky = first_reward(rules=SMALL, placer="edges", reward={"potential": 1})
    assert first_reward(rules=SMALL, placer="edges", reward="shaped") == lucky
    assert (
        -1 < first_reward(rules="sea-battle", reward="shaped") < -0.5
    )  # the chance of a hit, less 1
    with pytest.raises(BattleshipError, match="no value"):
        first_reward(rules="sea-battle", reward={"potential": 1})
    for other in ({"placer": "edges"}, {"maps": generate_maps(2)}):
        with pytest.raises(BattleshipError, match="don't follow"):
            first_reward(reward={"luck_free": True}, **other)


class InOrder:
    def predict(self, planes, **_):
        return planes[:, 0].reshape(len(planes), -1).argmax(axis=1), None


@pytest.mark.filterwarnings("ignore:Evaluation environment")
@pytest.mark.parametrize(("count", "games"), [(23, 5), (20, 5), (3, 8), (7, 1)])
def test_sb3_plays_each_map_of_a_list_once_however_often_it_is_asked(count, games):
    maps = generate_maps(count, 0, SMALL)
    turns = sorted(1 + max(x + 5 * y for s in m.ships for x, y in s.cells) for m in maps)
    envs = BattleshipVecEnv(games, SMALL, "raw", maps=maps)
    for _ in range(2):
        assert (
            sorted(evaluate_policy(InOrder(), envs, count, return_episode_rewards=True)[1]) == turns
        )


def test_each_game_starts_after_its_own_boards_shots():
    boards = generate_maps(3, 0, SMALL)
    for shots, board in enumerate(boards):
        for x in range(shots):
            board.fire(x, 4)
    masks = BattleshipVectorEnv(3, SMALL).reset(options={"map": boards})[1]["action_mask"]
    assert [np.flatnonzero(mask == 0).tolist() for mask in masks] == [[], [20], [20, 21]]
    with pytest.raises(BattleshipError, match="has been fired at"):
        BattleshipEnv(SMALL, maps=boards)
