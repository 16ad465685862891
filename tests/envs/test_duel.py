from collections import Counter

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from battleship import BattleshipError, Board, Rules, Ship, envs
from battleship.envs.duel_v0 import DuelEnv
from battleship.envs.fleet_placement import FleetPlacement
from battleship.envs.sb3 import BattleshipVecEnv

TINY = Rules(4, 3, (3, 2))


@pytest.mark.filterwarnings("ignore:Unknown reset option")  # its test passes one
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # it warns of any Dict observation
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": "sea-battle", "extra_shot": True, "max_turns": 20, "merged": True},
        {"rules": "small", "obs": "last", "merged": True},
        {"rules": "hasbro", "placer": "people", "obs": "named", "render_mode": "rgb_array"},
    ],
    ids=str,
)
def test_pettingzoos_own_checks(options):
    api_test(envs.duel_v0.env(**options), num_cycles=150)
    seed_test(lambda: envs.duel_v0.env(**options), num_cycles=30)


def started(theirs, **options):
    """player_0 has its ships on the two lowest rows, at the left."""
    game = envs.duel_v0.env(TINY, **options)
    game.reset()
    views = []
    for action in (0, theirs[0], 4, theirs[1]):
        game.step(action)
        views.append(game.observe("player_0"))
    return game, views


def test_no_observation_shows_the_other_sides_ships():
    runs = []
    for theirs in ((0, 4), (12 + 3, 12 + 1)):
        game, views = started(theirs)
        for action in (8, 0, 9, 11):  # player_0 misses both fleets
            game.step(action)
            views.append(game.observe("player_0"))
        runs.append(views)
    np.testing.assert_equal(*runs)
    last = runs[0][-1]
    assert last["ships"].tolist() == [[1, 1, 1, 0], [2, 2, 0, 0], [0, 0, 0, 0]]
    assert last["incoming"].tolist() == [[2, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    np.testing.assert_equal(last["observation"], envs.observe([(0, 2, 1), (1, 2, 1)], TINY))


@pytest.mark.parametrize("extra_shot", [False, True])
def test_turns_and_rewards(extra_shot):
    game, _ = started((12 + 3, 12 + 1), extra_shot=extra_shot)
    shots = {"player_0": iter([0, 3, 7, 11, 1, 5]), "player_1": iter([11, 10, 9, 8, 7])}
    order, rewards = "", {}
    for agent in game.agent_iter():
        _, rewards[agent], over, _, _ = game.last()
        order += "" if over else agent[-1]
        game.step(None if over else next(shots[agent]))
    assert order == ("0100000" if extra_shot else "01010101010")
    assert rewards == {"player_0": 1, "player_1": -1}


def test_a_masked_action_loses_or_raises():
    game, raw = envs.duel_v0.env(TINY), DuelEnv(TINY)
    for each in (game, raw):
        each.reset()
    game.step(3)
    assert (game.rewards["player_0"], all(game.terminations.values())) == (-1, True)
    with pytest.raises(BattleshipError, match="action_mask"):
        raw.step(3)


def endings(game, actions=()):
    """The first agent's reward at each leaf of the game's tree."""
    game.reset()
    for action in actions:
        game.step(action)
    if game.terminations["player_0"]:
        yield game.rewards["player_0"]
        return
    for action in np.flatnonzero(game.observe(game.agent_selection)["action_mask"]):
        yield from endings(game, (*actions, action))


def test_two_shots_each_on_two_by_two_give_the_1072_endings_that_openspiel_publishes():
    counts = Counter(endings(DuelEnv(Rules(2, 2, (1,)), max_turns=2)))
    assert counts.total() == 1072
    assert counts == {1: 16 * (1 + 9), -1: 16 * (3 + 18), 0: 16 * 36}


def test_a_side_that_is_out_of_shots_waits_for_the_other():
    game, _ = started((0, 4), extra_shot=True, max_turns=2)
    shots, order = {"player_0": iter([0, 1]), "player_1": iter([11, 10])}, ""
    for agent in game.agent_iter():
        _, reward, over, _, _ = game.last()
        assert reward == 0
        order += "" if over else agent[-1]
        game.step(None if over else next(shots[agent]))
    assert order == "0011"


@pytest.mark.parametrize("obs", ["raw", "last"])
def test_merged_holds_every_field(obs):
    (plain, views), (merged, joined) = (started((0, 4), obs=obs, merged=m) for m in (False, True))
    for game, seen in ((plain, views), (merged, joined)):
        game.step(11)
        game.step(1)
        seen.append(game.observe("player_0"))
    for fields, seen in zip(views, joined, strict=True):
        assert seen.keys() == {"observation", "action_mask"}
        assert seen in merged.observation_space("player_0")
        placing = np.repeat(fields["placing"], 12 if obs == "raw" else 1)
        parts = fields["observation"], fields["ships"] / 2, fields["incoming"] / 3, placing / 3
        assert seen["observation"].ravel() == pytest.approx(np.concatenate(parts, axis=None))


def completions(rules, ships):
    if len(ships) == len(rules.fleet):
        yield Board(ships, rules)
        return
    length = rules.fleet[len(ships)]
    for upright, y, x in np.ndindex(1 + (length > 1), rules.height, rules.width):
        more = [*ships, Ship(x, y, length, not upright)]
        try:
            Board(more, Rules(rules.width, rules.height, rules.fleet[: len(more)], rules.touching))
        except BattleshipError:
            continue
        yield from completions(rules, more)


@pytest.mark.parametrize("rules", [Rules(3, 3, (2, 3, 3)), Rules(5, 3, (1, 3, 2), touching=False)])
def test_the_mask_allows_just_the_placements_that_lead_to_a_fleet(rules):
    for seed in range(3):
        placement, rng = FleetPlacement(rules), np.random.default_rng(seed)
        while placement.length:
            ships = {b.ships[len(placement.ships)] for b in completions(rules, placement.ships)}
            actions = {rules.cell(s.x, s.y) + rules.cells * (not s.horizontal) for s in ships}
            assert set(np.flatnonzero(placement.mask())) == actions
            placement.place(rng.choice(sorted(actions)))


def test_every_env_takes_a_placer():
    options = {"rules": Rules(4, 3, (1,)), "placer": lambda: [Ship(1, 2, 1)]}
    single = gymnasium.make("Battleship-v1", **options)
    vector, sb3 = gymnasium.make_vec("Battleship-v1", 3, **options), BattleshipVecEnv(3, **options)
    for env in (single, vector, sb3):
        env.reset()
        assert np.all(env.step(9 if env is single else np.full(3, 9))[2])
    duel = DuelEnv(**options)
    duel.reset()
    duel.step(9)
    assert duel.rewards["player_0"] == 1
