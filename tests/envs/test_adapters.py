"""The Gymnasium env, the vector env and the SB3 VecEnv."""

import copy
import pickle
from dataclasses import asdict

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from stable_baselines3.common.vec_env import VecMonitor

from battleship import BattleshipError, Board, Rules, generate_maps
from battleship.envs import BattleshipEnv
from battleship.envs.planes import OBSERVATIONS
from battleship.envs.sb3 import BattleshipVecEnv

ID = "battleship.envs:Battleship-v1"
SMALL = Rules(5, 4, (3, 2))


@pytest.mark.filterwarnings("ignore:.*image.*")  # SB3 takes any 3-D Box for a picture
@pytest.mark.parametrize("obs", OBSERVATIONS)
def test_both_checkers_pass(obs):
    env = gymnasium.make(ID, obs=obs).unwrapped
    check_env(env)
    check_sb3_env(env)
    assert env.action_space == gymnasium.spaces.Discrete(100)


def test_masks_work_through_make_and_wrappers():
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(ID))
    _, info = env.reset(seed=1)
    fired, done = [], False
    while not done:
        fired.append(env.action_space.sample(mask=info["action_mask"]))
        _, _, done, _, info = env.step(fired[-1])
        assert np.flatnonzero(~env.get_wrapper_attr("action_masks")()).tolist() == sorted(fired)
    assert info["episode"]["r"] == 17 - len(fired)


def test_masks_work_in_subprocess_envs():
    envs = gymnasium.make_vec(ID, 2, "async", vector_kwargs={"context": "forkserver"})
    try:
        envs.reset(seed=0)
        info = envs.step(np.array([3, 7]))[-1]
        assert np.argwhere(~np.array(envs.call("action_masks"))).tolist() == [[0, 3], [1, 7]]
        assert np.argwhere(info["action_mask"] == 0).tolist() == [[0, 3], [1, 7]]
    finally:
        envs.close()


@pytest.mark.parametrize("action", [-1, 100, 2**70, 1.0, "3", None])
def test_a_bad_action_raises_and_costs_no_turn(action):
    env = BattleshipEnv()
    env.reset(seed=0)
    with pytest.raises(BattleshipError, match="ction"):
        env.step(action)
    assert env.action_masks().all()


def test_a_seed_fixes_the_maps_and_rendering_hides_them():
    def first_map(seed, **options):
        env = BattleshipEnv(**options)
        env.reset(seed=seed)
        return env.render()

    shown = {"render_mode": "ansi", "reveal": True}
    assert first_map(1, **shown) == first_map(1, **shown) != first_map(2, **shown)
    assert first_map(1, render_mode="ansi") == first_map(2, render_mode="ansi")
    assert (first_map(1, render_mode="rgb_array") == first_map(2, render_mode="rgb_array")).all()


def test_a_stuck_player_is_truncated():
    env = BattleshipEnv(SMALL)
    env.reset(seed=0)
    ends = [env.step(0)[2:4] for _ in range(SMALL.turn_cap)]
    assert ends == [(False, False)] * (SMALL.turn_cap - 1) + [(False, True)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_vector_env_matches_gymnasiums_own_over_single_envs(mode):
    options = {"rules": Rules(5, 4, (3, 2), sinks="hits"), "obs": "named"}
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options)
    stock = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    assert type(native).__name__ == "BattleshipVectorEnv"
    assert native.metadata["autoreset_mode"] == stock.metadata["autoreset_mode"]
    np.testing.assert_equal(native.reset(seed=[7, 8, 7, 1]), stock.reset(seed=[7, 8, 7, 1]))
    wins = 0
    for actions in np.random.default_rng(0).integers(SMALL.cells, size=(200, 4)):
        ours, theirs = native.step(actions), stock.step(actions)
        np.testing.assert_equal(*(list(step[-1].pop("final_obs", ())) for step in (ours, theirs)))
        np.testing.assert_equal(ours, theirs)
        if mode == "Disabled" and (over := ours[2] | ours[3]).any():
            seen = [envs.reset(options={"reset_mask": over})[0] for envs in (native, stock)]
            np.testing.assert_equal(*seen)
        wins += ours[2].sum()
    assert wins > 4


def test_the_vector_env_refuses_bad_actions_whole():
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    for actions in ([1, 100], [1], [0.5, 1.0]):
        with pytest.raises(BattleshipError):
            envs.step(actions)
    assert envs.action_masks().all()


def test_the_vec_env_keeps_sb3s_contract():
    env = BattleshipVecEnv(2, SMALL, "raw")
    assert env.has_attr("action_masks")
    assert not env.has_attr("nonsense")
    first = env.reset()
    kept = first.copy()
    for _ in range(SMALL.turn_cap):
        observations, _, dones, infos = env.step(np.array([0, 1]))
    assert (first == kept).all()
    assert dones.all()
    assert infos[0]["TimeLimit.truncated"]
    assert infos[0]["terminal_observation"][0].sum() == SMALL.cells - 1
    assert observations[:, 0].all()
    assert get_action_masks(env).all()


def test_stock_maskable_ppo_never_repeats_in_the_vec_env():
    model = MaskablePPO("MlpPolicy", VecMonitor(BattleshipVecEnv(4, SMALL)), n_steps=64, n_epochs=1)
    model.learn(256)
    assert 0 < max(game["l"] for game in model.ep_info_buffer) <= SMALL.cells


def test_the_window_stays_with_a_hit_and_travels_after_a_miss():
    board = Board.from_text(". . . . . .\n. . . . . .\n. . . . . .\n. . A . . .\n. . A . . .")
    env = BattleshipVecEnv(1, board.rules, "raw", maps=[board], actions="window")
    env.reset()
    env.step(np.array([0]))  # from the middle, (3, 2), to a hit at (2, 1)
    seen = env.step(np.array([5]))[0]  # a miss to its right
    assert seen[0, 0].tolist() == [[1, 1, 1], [1, 0, 0], [1, 1, 1]]
    assert [shot[:2] for shot in env.engine.histories.shots(0)] == [(2, 1), (3, 1)]
    env.reset()
    assert env.step(np.array([8]))[0][0, 0].all()  # a miss, so on to nine fresh cells


def test_every_game_in_the_window_ends():
    rules = Rules(6, 5, (3, 2))
    env = BattleshipVecEnv(16, rules, "raw", actions="window")
    env.seed(0)
    env.reset()
    rng, lengths = np.random.default_rng(0), []
    for _ in range(200):
        masks = env.action_masks()
        assert masks.any(axis=1).all()
        infos = env.step((rng.random(masks.shape) + masks).argmax(axis=1))[3]
        lengths += [info["episode"]["l"] for info in infos if "episode" in info]
    assert len(lengths) > 100
    assert max(lengths) <= rules.cells


@pytest.mark.parametrize(("mask", "error"), [([1, 0], TypeError), ([True], ValueError)])
def test_a_reset_mask_is_refused_as_gymnasium_refuses_it(mask, error):
    with pytest.raises((error, AssertionError)):  # Gymnasium 1.2 asserts
        gymnasium.make_vec(ID, 2, "sync").reset(options={"reset_mask": np.array(mask)})
    with pytest.raises(error, match="reset_mask"):
        gymnasium.make_vec(ID, 2).reset(options={"reset_mask": np.array(mask)})


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_np_random_decides_the_maps(make):
    env, seen = make(ID, render_mode="ansi", reveal=True), []
    for seed in (1, 2, 1):
        env.np_random = np.random.default_rng(seed)
        env.reset()
        seen.append(env.render())
    assert seen[0] == seen[2] != seen[1]


def test_a_reset_takes_a_map():
    board, other = generate_maps(2, 0, "small")
    single = gymnasium.make(ID, rules="small", render_mode="ansi", reveal=True)
    single.reset(options={"map": board})
    assert single.render() == board.text(reveal=True)
    with pytest.raises(BattleshipError, match="another board size"):
        single.reset(options={"map": generate_maps(1)[0]})
    envs = gymnasium.make_vec(ID, 2, rules=asdict(board.rules), render_mode="ansi", reveal=True)
    envs.reset(options={"map": [board, other]})
    assert envs.render() == (board.text(reveal=True), other.text(reveal=True))
    sb3 = BattleshipVecEnv(2, "small")
    sb3.set_options([{}, {"map": other}])
    sb3.reset()
    assert sb3.engine.render(1, "ansi", True) == other.text(reveal=True)


@pytest.mark.parametrize("actions", [[0], [0, 1, 2], [0.0, 1.0], [0, -1], [[0], [1], [2]]])
@pytest.mark.parametrize("controls", ["cell", "xy", "window"])
def test_the_vec_env_refuses_bad_actions(controls, actions):
    env = BattleshipVecEnv(2, SMALL, "raw", actions=controls)
    env.reset()
    with pytest.raises(BattleshipError):
        env.step(np.array(actions))
    assert not env.engine.turns.any()


def test_a_vec_envs_seed_and_options_serve_one_reset():
    env, seen = BattleshipVecEnv(2, "small"), []
    for _ in range(2):
        assert env.seed(3) == [3, 4]
        env.set_options({"history": [(0, 0, 1)]})
        for turns in (1, 0):
            env.reset()
            assert env.engine.turns.tolist() == [turns] * 2
            seen.append(env.engine.ships.tolist())
    assert seen[:2] == seen[2:]
    env.reset()
    assert env.engine.ships.tolist() not in seen


def test_env_method_resets_only_the_envs_that_it_names():
    env = BattleshipVecEnv(3, SMALL, "raw")
    env.reset()
    env.step(np.array([0, 1, 2]))
    ((planes, _),) = env.env_method("reset", indices=[1])
    assert planes[0].all()
    assert env.engine.turns.tolist() == [1, 0, 1]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("obs", ["deduced", "belief"])
def test_a_copied_env_goes_on_alone_as_the_original_does(clone, obs):
    env = BattleshipEnv(SMALL, obs, "classic")
    env.reset(seed=0)
    env.step(0)
    twin, games = clone(env), []
    for each in (env, twin):
        games.append([each.step(1)])
        while not games[-1][-1][2]:
            games[-1].append(each.step(len(games[-1]) + 1))
        games[-1].append(each.reset())
    np.testing.assert_equal(*games)


def test_a_step_after_the_win_changes_nothing():
    env = BattleshipEnv(Rules(2, 1, (2,)))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    last = [env.step(cell)[0] for cell in (0, 1)][-1]
    with pytest.warns(UserWarning, match="won"):
        planes, *rest, _ = env.step(0)
    assert (planes == last).all()
    assert rest == [0.0, True, False]
