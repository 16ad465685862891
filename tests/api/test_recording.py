"""`battleship.record`, its command and the example that learns from it."""

import os
import resource
import runpy
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import battleship
from battleship import BattleshipError, Result, Rules
from battleship.arena.mapsets import MapSet
from battleship.cli import main
from battleship.commands import record as recording
from battleship.envs import BattleshipEnv

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"env": "small", "obs": "raw", "workers": 1}
WORDS = [f"{key}={value}" for key, value in QUICK.items()]


def games_of(data):
    ends = np.flatnonzero(data["terminations"] | data["truncations"])[:-1] + 1
    columns = (np.split(column, ends) for column in data.values())
    return [dict(zip(data, rows, strict=True)) for rows in zip(*columns, strict=True)]


def test_the_rows_are_what_the_player_saw_and_did():
    told = []

    class Sweeper:
        def next_move(self, result):
            told.extend([[]] if result == Result.NONE else [])
            told[-1].append(result)
            return divmod(len(told[-1]) - 1, 6)

    data = battleship.record(Sweeper, games=3, **QUICK)
    assert (data["terminations"].sum(), data["truncations"].sum()) == (3, 0)
    for game, results in zip(games_of(data), told[-3:], strict=True):
        shots = [(*divmod(turn, 6), result) for turn, result in enumerate(results[1:])]
        assert game["actions"][:-1].tolist() == [x + 6 * y for x, y, _ in shots]
        assert game["rewards"].tolist() == [-(r == Result.MISS) for r in results[1:]] + [0]
        for turn, seen in enumerate(game["observations"]):
            np.testing.assert_equal(seen, battleship.envs.observe(shots[:turn], "small"))
            np.testing.assert_equal(game["masks"][turn], seen[0].ravel() == 1)


def test_the_maps_are_fresh_in_each_block_and_are_no_evaluations_or_trainings(monkeypatch):
    def hit_cells(seed):
        data = battleship.record("scan", games=12, obs="grid", workers=1, seed=seed)
        return [frozenset(game["actions"][game["rewards"] == 0]) for game in games_of(data)]

    monkeypatch.setattr(recording, "BLOCK", 5)
    recorded, env = hit_cells(0), BattleshipEnv()
    assert recorded == hit_cells(0)
    boards = [*MapSet.generate(12, 0, Rules()).boards, *battleship.generate_maps(12)]
    others = [frozenset(x + 10 * y for s in b.ships for x, y in s.cells) for b in boards]
    env.reset(seed=0)
    others.append(frozenset(np.flatnonzero(env._engine.ships >= 0)))
    assert len({*recorded, *hit_cells(1), *others}) == 24 + len(others)


def test_own_parts_and_a_player_that_breaks_down():
    class Tires:
        def __init__(self):
            self.todo = [(0, 0), (1, 0)]

        def next_move(self, result):
            return self.todo.pop()

    own = {"obs": lambda histories: histories.turns[:, None], "reward": lambda step: step.x}
    with pytest.warns(UserWarning, match="did not finish 2 of 2 games"):
        data = battleship.record(Tires, games=2, **QUICK | own)
    assert data["observations"].tolist() == [[0], [1]] * 2
    assert data["rewards"].tolist() == [1, 0] * 2
    assert data["truncations"].tolist() == [False, True] * 2
    with pytest.raises(BattleshipError, match="fired no shot"):
        battleship.record(lambda: type("Mute", (), {"next_move": print})(), games=2, **QUICK)


def test_minari_opens_the_commands_dataset(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))
    assert main(["record", "player=parity", "games=23", "out=sets/a-v0", *WORDS]) == 0
    assert list(minari.list_local_datasets()) == ["a-v0"]
    dataset, data = minari.load_dataset("a-v0"), battleship.record("parity", games=23, **QUICK)
    assert dataset.spec.total_steps == len(data["actions"])
    for episode, game in zip(dataset, games_of(data), strict=True):
        assert len(episode.observations) == len(episode.infos["action_mask"]) == len(episode) + 1
        np.testing.assert_equal(episode.infos["action_mask"][:-1], game.pop("masks"))
        for key, rows in game.items():
            np.testing.assert_equal(getattr(episode, key)[: len(rows)], rows)
    assert dataset.recover_environment().reset()[0].shape == (4, 6, 6)
    assert (dataset.env_spec.id, dataset.env_spec.max_episode_steps) == ("Battleship-v1", 360)
    # Random fire takes 9 * 37 / 10 turns to find 9 cells of 36. A game returns 9 less its turns.
    turns = np.array([33.3, battleship.evaluate("density", env="small").table["mean"].item()])
    assert minari.get_normalized_score(dataset, 9 - turns) == pytest.approx([0, 1], abs=0.07)


@pytest.fixture
def minari(tmp_path, monkeypatch):
    """Minari, with sets/ in the working folder as its root."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))
    monkeypatch.setattr(recording, "REFERENCE_GAMES", 2)
    return pytest.importorskip("minari")


def assert_replays(dataset, **other):
    """By Minari's own recipe."""
    env = dataset.recover_environment(**other)
    notes = dataset.storage.get_episode_metadata(range(dataset.total_episodes))
    for episode, note in zip(dataset, notes, strict=True):
        env.reset(seed=note.get("seed"), options=note["options"])
        seen, paid, *_ = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_equal(np.array(seen), episode.observations[1:])
        np.testing.assert_allclose(paid, episode.rewards, atol=1e-5)


@pytest.mark.parametrize("words", [[], ["placer=edges"], ["env.sinks=hits", "reward=classic"]])
def test_a_dataset_is_paid_as_the_env_pays(minari, words):
    command = ["record", "player=parity", "games=3", "out=sets/sea/north/a-v1", *WORDS]
    assert main([*command, *words, *([] if words[1:] else ["reward=shaped"])]) == 0
    assert list(minari.list_local_datasets()) == ["sea/north/a-v1"]
    assert minari.namespace.list_local_namespaces() == ["sea", "sea/north"]
    dataset = minari.load_dataset("sea/north/a-v1")
    assert_replays(dataset)
    assert_replays(dataset, reward="classic" if words[1:] else "shaped")


def test_the_env_of_own_parts_is_recovered_from_any_folder(minari, tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "my_obs.py", "my_obs.py")
    shutil.copy(EXAMPLES / "my_placer.py", "my_placer.py")
    Path("recorded_pay.py").write_text("def paid(step, scale):\n    return scale * step.x\n")
    own = ["obs=my_obs.py:with_rim", "reward=recorded_pay:paid", "reward.scale=2"]
    own += ["placer=my_placer.py:all_lying"]
    assert main(["record", "player=scan", "games=2", "env=small", *own, "out=sets/a-v0"]) == 0
    monkeypatch.chdir("sets")
    dataset = minari.load_dataset("a-v0")
    assert dataset.env_spec.kwargs["reward"]["name"] == f"{tmp_path}/recorded_pay.py:paid"
    assert_replays(dataset)


@pytest.mark.parametrize("limit", [500, 30_000, 300_000, 1_500_000])
def test_a_full_disk_leaves_the_games_so_far(minari, capsys, limit):
    battleship.record("scan", games=1, **QUICK)  # whatever is compiled is cached by now
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        assert main(["record", "player=scan", "games=60", "out=sets/a-v0", *WORDS]) == 2
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    error = capsys.readouterr().err
    if limit < 100_000:
        assert error.endswith("File too large. Nothing was written.\n")
        assert minari.list_local_datasets() == {}
    else:
        dataset = minari.load_dataset("a-v0")
        assert error.endswith(f"The {len(dataset)} games so far are kept.\n")
        assert_replays(dataset)


def test_ctrl_c_amid_a_write_leaves_whole_games(minari, monkeypatch):
    def size(_):
        if Path("sets/a-v0/data/main_data.hdf5").stat().st_size > 100_000:
            os.kill(os.getpid(), signal.SIGINT)
        return 0

    monkeypatch.setattr("minari.dataset.minari_storage.MinariStorage.get_size", size)
    assert main(["record", "player=scan", "games=60", "out=sets/a-v0", *WORDS]) == 130
    dataset = minari.load_dataset("a-v0")
    assert sum(map(len, dataset)) == dataset.total_steps > len(dataset) == 20


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["player=parity"], "Say where"),
        (["out=new-v0"], "Say whose"),
        (["player=parity", "out=new"], "cannot list"),
        (["player=parity", "out=sets/a b-v0"], "cannot list"),
        (["player=parity", "out=sets/a/b-v0"], "cannot list"),
        (["player=parity", "out=sets/data/b-v0"], "could not list"),
        (["player=parity", "out=a-v0", "placer=edges", "reward.luck_free=true"], "luck_free"),
        (["player=party", "out=new-v0"], "Did you mean parity"),
        (["player=parity", "out=."], "not empty"),
        (["player=parity", "out=mine"], "not a folder"),
    ],
)
def test_a_mistake_writes_nothing(words, message, tmp_path, minari, capsys):
    Path("mine").write_text("kept")
    before = set(tmp_path.iterdir())
    assert main(["record", *words]) == 2
    assert message in capsys.readouterr().err
    assert (set(tmp_path.iterdir()), Path("mine").read_text()) == (before, "kept")


@pytest.mark.slow
def test_the_examples_clone_learns_from_its_teacher():
    example = runpy.run_path(str(EXAMPLES / "clone.py"))
    example["torch"].manual_seed(0)
    data = battleship.record("density", games=60, workers=1)
    players = {str(epochs): example["Clone"](example["fit"](data, epochs)) for epochs in (0, 3)}
    untrained, trained = battleship.evaluate(players, games=10, workers=1).turns.mean()
    assert trained < 60 < untrained
