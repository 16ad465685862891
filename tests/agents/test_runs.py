"""Run folders, logs, and stopping and resuming, with processes that are really killed."""

import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from battleship import BattleshipError, Rules, generate_maps, save_maps
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.training.build import share_gpus
from battleship.agents.training.run import Stopped
from battleship.cli import main
from battleship.envs.rewards import TERMS
from battleship.experiments.run_spec import spec_from_overrides
from battleship.experiments.training import run_training as train
from battleship.game.dealing import to_grids

STAGES = (
    "curriculum=[{width:3,height:3,fleet:[2],share:0.2},{width:4,height:4,fleet:[3],share:0.4}]"
)


def weights(folder):
    return load_checkpoint(folder / "last.safetensors").weights


def resume(folder, *overrides):
    return train(spec_from_overrides([f"resume={folder}", *overrides]))


def steps_saved(folder):
    file = folder / "resume.safetensors"
    return load_checkpoint(file).metadata["steps"] if file.exists() else -1


def events(folder):
    return EventAccumulator(str(folder / "tensorboard")).Reload()


def stop_at(steps):
    def watch(folder, progress, turns):
        if progress.steps >= steps:
            signal.raise_signal(signal.SIGINT)

    return watch


@contextmanager
def training(folder, *overrides):
    """A real process, handed over once it has saved some progress."""
    before = max(steps_saved(folder), 0)
    command = [sys.executable, "-m", "battleship", "train", *overrides]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            deadline = time.monotonic() + 200
            while steps_saved(folder) <= before:
                assert process.poll() is None, process.stdout.read()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def test_the_printed_command_pastes_and_the_log_is_complete(tiny, tmp_path, capsys):
    folder = tmp_path / "José's run, lr=1 [a] (b)"
    assert main(["train", *tiny, f"out={folder}"]) == 0
    evaluate, tensorboard = map(shlex.split, capsys.readouterr().out.splitlines()[-2:])
    assert tensorboard == ["tensorboard", "--logdir", str(folder / "tensorboard")]
    assert main([*evaluate[1:], "games=10", "workers=1", f"out={tmp_path / 'scores'}"]) == 0
    players = json.loads((tmp_path / "scores" / "results.json").read_text())["players"]
    assert [player["games"] for player in players] == [10] * 4

    tags = events(folder).Tags()
    losses = {f"loss/{name}" for name in ("policy", "value", "entropy")}
    others = {"train/turns", "train/return", "validation/turns", "time/steps_per_second"}
    others |= {f"train/{name}" for name in ("approx_kl", "clip_fraction", "explained_variance")}
    assert losses | others | {f"reward/{term}" for term in TERMS} <= set(tags["scalars"])
    assert tags["images"] == ["validation/policy"]
    assert events(folder).PluginTagToContent("hparams")
    line = EventAccumulator(str(folder / "tensorboard/baselines/random")).Reload()
    expected = 26 * 5 / 6  # the last of 5 cells in a random order of 25
    assert [e.value for e in line.Scalars("validation/turns")] == pytest.approx(
        [expected] * 2, abs=2
    )


def test_a_seed_fixes_the_run_and_a_folder_is_never_overwritten(configure, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(configure(f"seed={seed}", out=tmp_path / name))
    with pytest.raises(BattleshipError, match="not empty"):
        train(configure("seed=1", out=tmp_path / "a"))
    torch.testing.assert_close(weights(tmp_path / "a"), weights(tmp_path / "b"), rtol=0, atol=0)
    assert not weights(tmp_path / "a")["action.weight"].equal(
        weights(tmp_path / "c")["action.weight"]
    )


@pytest.mark.parametrize(
    "overrides",
    [
        [STAGES, "reveal=true"],
        ["agent=distill"],
        ["experiment=self-play", "self_play.games=30"],
        ["agent.optimiser=adam", "reward=hits", "reward.luck_free=true"],
        ["validation.adjust=true"],
        ["reward.luck_free=false"],
        ["frozen_map=true", "experiment=occupancy"],
    ],
)
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(configure, tmp_path, overrides):
    settings = ("steps=3072", "validation.times=4", *overrides)
    whole = train(configure(*settings, out=tmp_path / "whole"))
    with pytest.raises(Stopped):
        train(configure(*settings, out=tmp_path / "broken"), stop_at(1000))
    assert 1000 < steps_saved(tmp_path / "broken") < 1800
    broken = resume(tmp_path / "broken")
    torch.testing.assert_close(weights(broken.folder), weights(whole.folder), rtol=0, atol=0)
    assert broken.best_turns == whole.best_turns
    if STAGES in overrides:
        stages = [event.value for event in events(broken.folder).Scalars("schedule/stage")]
        assert stages == [0] * 3 + [1] * 5 + [2] * 4


def test_dqn_resumes_with_its_schedules_and_optimiser(configure, tmp_path):
    settings = "agent=dqn", "steps=2048", "agent.warmup=256", "agent.epsilon_share=1"
    with pytest.raises(Stopped):
        train(configure(*settings, out=tmp_path), watch=stop_at(1000))
    before = load_checkpoint(tmp_path / "resume.safetensors").state["optimiser/0/step"]
    assert resume(tmp_path).steps == 2048
    after = load_checkpoint(tmp_path / "resume.safetensors").state["optimiser/0/step"]
    assert after > before > 0
    epsilons = events(tmp_path).Scalars("schedule/epsilon")
    assert [event.step for event in epsilons] == list(range(32, 2049, 32))
    assert [e.value for e in epsilons] == sorted((e.value for e in epsilons), reverse=True)


@pytest.mark.slow
def test_signals_and_kills_lose_nothing(tiny, configure, tmp_path):
    folder, settings = tmp_path / "run", ["steps=8192", "save_seconds=0"]
    with training(folder, *tiny, *settings, f"out={folder}") as process:
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(BattleshipError, match="Another run is writing"):
            resume(folder)
    with training(folder, f"resume={folder}") as process:  # after a SIGKILL
        process.terminate()
        output = process.communicate()[0]
        assert process.returncode == 128 + signal.SIGTERM
        assert "Stopped and saved" in output
        assert "Traceback" not in output
    assert steps_saved(folder) < 8192
    assert main(["train", f"resume={folder}", "save_seconds=20"]) == 0
    train(configure("steps=8192", out=tmp_path / "whole"))
    torch.testing.assert_close(weights(folder), weights(tmp_path / "whole"), rtol=0, atol=0)
    steps = [event.step for event in events(folder).Scalars("time/steps_per_second")]
    assert steps == list(range(256, 8193, 256))


def test_a_full_disk_leaves_the_last_checkpoint(configure, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk(folder, progress, turns):
        if progress.steps >= 512:
            resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))

    try:
        with pytest.raises(BattleshipError, match="Cannot write"):
            train(configure("save_seconds=0", out=tmp_path), watch=fill_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert steps_saved(tmp_path) == 256  # the disk filled just before the save at 512
    assert not [name for name in os.listdir(tmp_path) if name.endswith(".tmp")]  # noqa: PTH208
    assert resume(tmp_path).steps == 1024


@pytest.mark.parametrize("agent", [["agent=ppo"], ["agent=dqn", "agent.warmup=64"]])
def test_a_diverged_run_stops_and_keeps_a_good_checkpoint(configure, tmp_path, agent):
    with pytest.raises(BattleshipError, match="diverged"):
        train(configure(*agent, "agent.learning_rate=1e30", "save_seconds=0", out=tmp_path))
    network = load_checkpoint(tmp_path / "last.safetensors").rebuild()[0]
    assert network(torch.ones(1, 16, 5, 5)).scores.isfinite().all()


def test_a_format_1_run_folder_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/run-format-1", tmp_path / "run")
    done = steps_saved(folder)
    assert main(["train", f"resume={folder}", f"steps={done + 256}"]) == 0
    assert steps_saved(folder) == done + 256


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stpes=3", "Did you mean steps"),
        ("+agent.gama=1", "Did you mean agent.gamma"),
        ("steps=0", "steps: Input should be greater"),
        ("steps=true", "steps: Input should be a number"),
        ("network.chanels=3", "Did you mean network.channels"),
        ("network.layers=99", "network.layers: Input should be less"),
        ("obs=dedcued", "Did you mean deduced"),
        ("agent.envs=1e12", "agent.envs: Input should be less"),
        ("agent.envs=1e6 agent.rollout=1e6", "GB of memory"),
        ("agent=dqn agent.buffer=1e14", "Make agent.buffer smaller"),
        ("validation.games=1e12", "validation.games: Input should be less"),
        ("maps=nowhere.json", "nowhere.json"),
        ("device=tpu", "device=tpu is not available"),
        ("actions=xy", "needs mask=false"),
        ("agent=distill agent.teacher=random", "cannot teach"),
        ("resume=nowhere", "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(
    tmp_path, monkeypatch, capsys, override, message
):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *override.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def finished(configure, tmp_path_factory):
    return train(
        configure("validation.times=2", out=tmp_path_factory.mktemp("done") / "run")
    ).folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("damage", "steps", "message"),
    [
        (lambda run: (run / "resume.safetensors").unlink(), 2048, "init=.*last.safetensors"),
        (
            lambda run: shutil.copy(run / "last.safetensors", run / "resume.safetensors"),
            2048,
            "init=",
        ),
        (lambda run: None, 512, "1,024 steps already"),
    ],
)
def test_a_resume_that_cannot_go_on_changes_nothing(run, damage, steps, message):
    damage(run)
    before = contents(run)
    with pytest.raises(BattleshipError, match=message):
        resume(run, f"steps={steps}")
    assert contents(run) == before


@pytest.mark.parametrize("copied", [True, False])
def test_a_best_that_was_replaced_or_deleted_is_scored_again(run, copied):
    last_turns = float((run / "progress.csv").read_text().splitlines()[-1].split(",")[2])
    (run / "best.safetensors").unlink()
    if copied:
        shutil.copy(run / "last.safetensors", run / "best.safetensors")
    assert resume(run).best_turns == pytest.approx(last_turns)
    assert resume(run, "steps=2048").steps == 2048


def test_a_clock_that_stands_still_does_no_harm(configure, tmp_path, monkeypatch):
    monkeypatch.setattr("battleship.agents.training.run.perf_counter", lambda: 0.0)
    assert train(configure(out=tmp_path)).steps == 1024


def test_best_is_chosen_by_the_adjusted_score(configure, tmp_path):
    run = train(configure("validation.adjust=true", "validation.times=4", out=tmp_path))
    rows = run.progress.set_index("steps")
    assert load_checkpoint(run).metadata["steps"] == rows.validation_adjusted[::-1].idxmin()
    assert run.best_turns == pytest.approx(rows.validation_adjusted.min(), abs=1e-3)
    assert (rows.validation_adjusted != rows.validation_turns).all()


def test_training_on_a_file_gives_each_env_its_own_map_of_it(assemble, tmp_path):
    maps = generate_maps(40, 0, Rules(5, 5, (3, 2)))
    save_maps(tmp_path / "maps.json", maps)
    env, grids = assemble(f"maps={tmp_path / 'maps.json'}").env, to_grids(maps)
    assert (env.engine.ships == grids[:32]).all()
    env.reset()
    assert (env.engine.ships == grids[[*range(32, 40), *range(24)]]).all()


def test_the_jobs_of_a_sweep_take_the_gpus_in_turn(monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    for job in range(5):
        share_gpus(job)
    assert chosen == [0, 1, 2, 0, 1]
