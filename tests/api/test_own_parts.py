"""A user's own network, observation, reward and agent, from the command line."""

import hashlib
import json
import re
import shlex
import shutil
from pathlib import Path
from statistics import fmean

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from battleship import BattleshipError, Rules, generate_maps, make_player
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.storage.tensor_file import decode, encode
from battleship.arena.referee import play_games
from battleship.arena.results import load_results
from battleship.cli import main
from battleship.experiments.run_spec import spec_from_overrides
from battleship.support.code import Code

RULES = Rules(5, 5, (3, 2))
OWN = ["network=my_net.py:MyNet", "obs=my_obs.py:with_rim", "reward=my_reward.py:near_hits"]
CODE = "code=[my_net.py,my_obs.py]"
SCORING = ["games=10", "workers=1", "players=[]", "reference=null", *RULES.overrides(Rules())]


def mean_turns(player):
    return fmean(game.turns for game in play_games(player, generate_maps(300, 1, RULES)))


def test_the_examples_learn_and_the_printed_command_scores_them(tiny, capsys):
    options = ["agent=my_agent.py:MyPPO", "network.width=12", "+reward.bonus=0.2", "agent.weight=1"]
    options += ["agent.gamma=0.4", "steps=12000", "agent.minibatch=64"]
    assert main(["train", *tiny, *OWN, *options, "out=mine"]) == 0
    printed = shlex.split(capsys.readouterr().out.splitlines()[-2])
    assert CODE in printed
    assert main([*printed[1:], "games=30", "workers=1", "out=scores"]) == 0
    assert load_results("scores").players[0].unfinished == 0
    player = make_player("mine", 0, RULES, code=["my_net.py", "my_obs.py"])
    assert mean_turns(player) < mean_turns("hunt_target") - 2

    stored = load_checkpoint("mine")
    assert stored.weights["body.rows.weight"].shape == (12, 17, 1, 7)
    assert stored.metadata["config"]["agent"]["gamma"] == 0.4
    assert stored.metadata["config"]["agent"]["weight"] == 1
    for kind, file in (("network", "my_net"), ("obs", "my_obs"), ("agent", "my_agent")):
        digest = hashlib.sha256(Path(f"{file}.py").read_bytes()).hexdigest()
        assert stored.metadata["sources"][kind] == digest
    tags = EventAccumulator("mine/tensorboard").Reload().Tags()["scalars"]
    assert {"loss/on_water", "reward/own"} <= set(tags)


def test_an_own_reward_alone_decides_what_is_learned(tiny):
    Path("contrary.py").write_text("def paid(step, sign):\n    return sign * step.hit\n")
    settings = [*tiny, "reward=contrary.py:paid", "agent.minibatch=64"]
    for sign in (1, -1):
        assert main(["train", *settings, "steps=4000", f"reward.sign={sign}", f"out=r{sign}"]) == 0
    assert mean_turns("r1") < mean_turns("random") - 3 < mean_turns("r-1") - 4


TRICKY = """
import torch
from battleship.agents import DQN

class Net(torch.nn.Module):
    def __init__(self, planes, rules):
        super().__init__()
        self.one = torch.nn.Conv2d(planes, 4, 1)
        self.same = self.one
        self.rest = torch.nn.Sequential(torch.nn.BatchNorm2d(4), torch.nn.Dropout(0.3))
        self.gain = torch.nn.Parameter(torch.tensor(1.0))
        self.register_buffer("ones", torch.ones(rules.height, rules.width), persistent=False)

    def forward(self, x):
        return self.rest(self.one(x) + self.same(x)) * self.gain * self.ones

class Backwards:
    def __init__(self, count=2):
        self.count = count

    def __call__(self, planes):
        return planes[:, ::-1][:, : self.count].astype("float64")

class MyDQN(DQN):
    def extra_losses(self, outputs, batch):
        return {"small": outputs.features.square().mean()}

class Teacher:
    def next_move(self, result):
        return 0, 0

    def heatmap(self, history):
        return [[float(x == 4 and y == 1) + 0.01 for y in range(5)] for x in range(5)]
"""


def test_awkward_parts_train_under_dqn_and_play_without_a_repeat(tiny):
    Path("tricky.py").write_text(TRICKY)
    parts = ["network=tricky:Net", "obs=tricky.py:Backwards", "obs.base=raw", "obs.count=3"]
    assert main(["train", *tiny, *parts, "agent=tricky.py:MyDQN", "agent.warmup=64", "out=r"]) == 0
    assert load_checkpoint("r").weights["body.rest.0.num_batches_tracked"] > 0
    player, maps = make_player("r", 0, RULES, code="tricky"), generate_maps(20, 0, RULES)
    games = play_games(player, maps)
    assert all(game.turns == len(set(game.cells)) for game in games)
    assert play_games(player, maps) == games  # no dropout at play time


def test_an_own_class_teaches_and_a_resume_must_name_it_again(tiny, capsys):
    Path("tricky.py").write_text(
        TRICKY.replace("from battleship.agents import DQN", "DQN = object")
    )
    teaching = ["agent=distill", "agent.teacher=tricky.py:Teacher", "network=mlp", "agent.epochs=8"]
    assert main(["train", *tiny, *teaching, "agent.learning_rate=0.003", "out=r"]) == 0
    assert make_player("r", 0, RULES).next_move(0) == (4, 1)
    assert main(["train", "resume=r"]) == 2
    assert "agent.teacher=tricky.py:Teacher" in capsys.readouterr().err
    assert main(["train", "resume=r", "agent.teacher=tricky.py:Teacher"]) == 0


@pytest.fixture(scope="module")
def trained(tiny, tmp_path_factory):
    folder = shutil.copytree(
        Path(__file__).parents[2] / "examples", tmp_path_factory.mktemp("a") / "b"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["train", *tiny, *OWN, "out=mine"]) == 0
    return folder / "mine"


@pytest.fixture
def mine(trained):
    return shutil.copytree(trained, Path("mine"))


@pytest.mark.parametrize("command", [["evaluate", "ckpt=mine", *SCORING], ["train", "resume=mine"]])
def test_stored_names_run_nothing_and_the_message_has_the_words_to_add(mine, capsys, command):
    Path("my_net.py").write_text(Path("my_net.py").read_text() + "open('ran', 'w').close()\n")
    assert main(command) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert not Path("ran").exists()
    assert main([*command, *shlex.split(line.partition(", add ")[2])]) == 0
    assert Path("ran").exists()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("file", "before", "after", "scored"),
    [
        ("my_obs.py", "1:-1, 1:-1] = 0", "1:-1, 1:-2] = 0", False),
        ("my_net.py", ".relu()", ".abs()", False),
        ("my_reward.py", "- 1.0", "- 1.1", True),  # only training needs it
    ],
)
def test_a_part_that_does_something_else_is_refused(mine, capsys, file, before, after, scored):
    text = Path(file).read_text()
    assert before in text
    Path(file).write_text(text.replace(before, after))
    assert (main(["evaluate", "ckpt=mine", CODE, *SCORING]) == 0) == scored
    assert main(["train", "resume=mine", *OWN, "steps=2048"]) == 2
    error = capsys.readouterr().err
    assert f"={file}" in error
    assert "no longer does what it did" in error


def test_an_agents_file_may_change_its_words_but_not_its_code(tiny):
    file = Path("weighted.py")
    file.write_text('"""Mine."""\nW = 0.1\n' + AGENT.format("{'x': W * outputs.value.mean()}"))
    assert main(["train", *tiny, "agent=weighted.py:Mine", "out=r"]) == 0
    file.write_text(file.read_text().replace("Mine.", "All mine."))
    assert main(["train", "resume=r", "code=weighted.py"]) == 0
    file.write_text(file.read_text().replace("0.1", "1000"))
    assert main(["train", "resume=r", "code=weighted.py"]) == 2


def test_no_run_joins_a_sweep_whose_reward_has_changed_in_another_file(tiny, capsys):
    Path("amount.txt").write_text("1")
    Path("paid.py").write_text(
        "def f(step):\n    return step.hit * float(open('amount.txt').read())"
    )
    assert main(["train", *tiny, "reward=paid.py:f", "out=s/first"]) == 0
    Path("amount.txt").write_text("-50")
    assert main(["train", "-m", *tiny, "reward=paid.py:f", "seed=1", "out=s"]) == 2
    assert "no longer does what it did" in capsys.readouterr().err


def test_rounding_is_no_change_but_with_a_hash_alone_any_edit_is(mine):
    file, code = Path("my_obs.py"), ["my_net.py", "my_obs.py"]
    file.write_text(file.read_text().replace("axis=1)", "axis=1) * np.float32(1 + 1e-6)"))
    make_player(mine, 0, RULES, code=code)
    tensors, metadata = decode((mine / "best.safetensors").read_bytes())
    del metadata["behaviour"]
    Path("old.safetensors").write_bytes(encode(tensors, metadata))
    with pytest.raises(BattleshipError, match=r"another source text.*init=.*old\.safetensors"):
        make_player("old.safetensors", 0, RULES, code=code)


@pytest.mark.parametrize("name", ["pathlib:Path", "my_net.py:Tensor", "my_net.py", "os.system"])
def test_a_forged_name_cannot_pick_what_the_user_did_not_supply(mine, name):
    tensors, metadata = decode((mine / "best.safetensors").read_bytes())
    Path("forged.safetensors").write_bytes(encode(tensors, metadata | {"network": {"name": name}}))
    with pytest.raises(BattleshipError, match=r"trained with|Unknown network"):
        make_player("forged.safetensors", 0, RULES, code=["my_net.py", "my_obs.py"])


def test_moved_and_resaved_files_still_supply_the_parts(mine, capsys):
    text = Path("my_net.py").read_text().replace("\n", "\r\n")
    Path("my nét (2).py").write_bytes(text.encode("utf-8-sig"))
    assert main(["evaluate", "ckpt=mine", "code=[my nét (2).py,my_obs]", *SCORING]) == 0
    assert capsys.readouterr().err == ""


def test_resume_and_init_go_on_from_own_parts(mine, tiny):
    before = load_checkpoint(mine / "last.safetensors").weights
    frozen = "agent.learning_rate=1e-30"
    assert main(["train", *tiny, *OWN, "init=mine/last.safetensors", frozen, "out=next"]) == 0
    torch.testing.assert_close(load_checkpoint("next").weights, before)
    assert main(["train", "resume=mine", *OWN, "steps=1024"]) == 0
    assert load_checkpoint(mine / "last.safetensors").metadata["steps"] == 1024


@pytest.mark.slow
def test_a_sweep_trains_each_network_and_the_report_asks_for_its_code(tiny, capsys, monkeypatch):
    monkeypatch.setattr("battleship.experiments.report.draw_curves", lambda *_: {})
    sweep = ["train", "-m", *tiny, "network=cnn,my_net.py:MyNet", "out=s"]
    sweep += ["hydra.launcher.n_jobs=1"]
    assert main(sweep) == 0
    report = shlex.split(capsys.readouterr().out.splitlines()[-1].partition("battleship ")[2])
    runs = sorted(Path("s").glob("network*"))
    assert ["body.rows.bias" in load_checkpoint(run).weights for run in runs] == [False, True]
    scoring = ["games=10", "workers=1", "adjust=false"]
    assert main(["report", "s", *scoring]) == 0
    assert "add 'code=[my_net.py]'" in capsys.readouterr().out
    assert main([*report, *scoring]) == 0
    assert "| `network=my_net.py:MyNet` | 1 |" in Path("s/report/report.md").read_text()

    assert main(sweep) == 0
    assert "Training 0 of 2" in capsys.readouterr().out
    Path("my_net.py").write_text(Path("my_net.py").read_text().replace("= 16", "= 8"))
    assert main(sweep) == 0
    assert "Training 1 of 2" in capsys.readouterr().out


def test_target_in_a_group_file_of_the_users_own(tiny):
    for group, text in {
        "network": "_target_: my_net.MyNet\nwidth: 6",
        "agent": "_target_: my_agent.MyPPO\nweight: 2\nentropy: 0.1",
        "reward": "_target_: my_reward.near_hits\n_partial_: true",
    }.items():
        Path("conf", group).mkdir(parents=True)
        Path("conf", group, "mine.yaml").write_text(text)
    chosen = ["network=mine", "agent=mine", "reward=mine", "network.width=5"]
    assert main(["train", "--config-dir", "conf", *tiny, *chosen, "out=r"]) == 0
    config = json.loads(Path("r/config.json").read_text())
    assert config["network"] == {"name": "my_net:MyNet", "width": 5}
    assert (config["agent"]["entropy"], config["agent"]["weight"]) == (0.1, 2)


def test_target_in_an_experiment_leaves_the_default_parts_options_behind(tiny):
    Path("x.yaml").write_text("network: {_target_: my_net.MyNet, width: 3}\n")
    words = ["experiment=x.yaml", "+reward._target_=my_reward.near_hits"]
    config = spec_from_overrides([*tiny, *words]).config
    assert config.network == {"name": "my_net:MyNet", "width": 3}
    assert config.reward == {"name": "my_reward:near_hits"}


def test_the_browsers_roster_plays_and_shows_a_checkpoint_with_own_parts(mine):
    words = ["play", "ckpt=mine", "gif=game.gif", *RULES.overrides(Rules())]
    assert main(words) == 2
    assert main([*words, CODE]) == 0
    assert Path("game.gif").read_bytes().startswith(b"GIF")


NET = """import torch
class Net(torch.nn.Conv2d):
    def __init__(self, planes, width=4):
        super().__init__(planes, width, 1)
    def forward(self, x):
        y = super().forward(x)
        return {}
"""
AGENT = """from battleship.agents import PPO
class Mine(PPO):
    def extra_losses(self, outputs, batch):
        return {}
"""
FUNCTION = "import numpy as np\ndef f(a):\n    return {}\n"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("words", "source", "message"),
    [
        ("network=none.py:Net", "", "no file none.py"),
        ("network=no.such:Net", "", "No module named 'no'"),
        ("network=bad.py:Nett", NET.format("y"), "It defines bad.py:Net"),
        ("network=bad.py", NET.format("y"), "needs a name after a colon"),
        ("network=bad.py:Net", "x = (", r"SyntaxError.*bad.py, line 1"),
        ("network=bad.py:Net", "\n1 / 0", r"ZeroDivisionError.*bad.py, line 2"),
        ("network=bad.py:Net network.widht=3", NET.format("y"), "line 5.*mean network.width"),
        ("network=bad.py:Net network.width=x", NET.format("y"), r"raised .*bad.py, line 4"),
        ("network=bad.py:Net", NET.format("y @ x.flatten()"), r"RuntimeError.*bad.py, line 7"),
        (
            "network=bad.py:Net",
            NET.format("y.mean((2, 3))"),
            r"line 5\) returned the shape \(2, 4\)",
        ),
        ("network=bad.py:Net", NET.format("y.transpose(0, 1)"), "returned the shape"),
        ("network=bad.py:Net", NET.format("y / (1 - x[:, 3:4])"), r"line 5\) returned NaN"),
        ("network=bad.py:Net", NET.format("y.sigmoid().mul_(2)"), "inplace.*bad.py, line 5"),
        ("network=bad.py:f", FUNCTION.format("a"), "not a torch.nn.Module"),
        ("obs=bad.py:f", FUNCTION.format("a[0]"), r"line 2\) returned the shape \(16, 5, 5\)"),
        ("obs=bad.py:f", FUNCTION.format("None"), "returned NoneType"),
        ("obs=bad.py:f", FUNCTION.format("np.log(1 - a[:, 3:4])"), "returned NaN"),
        ("obs=bad.py:f obs.base=row", FUNCTION.format("a"), "Did you mean raw"),
        ("obs=bad.py:f obs.x=1", FUNCTION.format("a"), "has no option x"),
        ("reward=bad.py:f", FUNCTION.format("a.hti"), r"AttributeError.*bad.py, line 3"),
        ("reward=bad.py:f", FUNCTION.format("a.hit[:, None]"), "not one reward a game"),
        ("reward=bad.py:f", FUNCTION.format("1 / (1.0 - a.won)"), r"line 2\) returned NaN"),
        ("reward=bad.py:f", FUNCTION.format("__import__('sys').exit(3)"), "SystemExit: 3.*line 3"),
        ("reward=bad.py:f", "def f(step, size): ...", "Add reward.size=VALUE"),
        ("agent=bad.py:f", FUNCTION.format("a"), "subclass of battleship.agents.PPO"),
        ("agent=bad.py:Mine agent.gama=1", AGENT.format("{}"), "Did you mean agent.gamma"),
        ("agent=bad.py:Mine", AGENT.format("batch.nothing"), r"AttributeError.*bad.py, line 4"),
        ("agent=bad.py:Mine", AGENT.format("{'x': outputs.value}"), "not a scalar"),
        ("agent=bad.py:Mine", AGENT.format("{'x': outputs.value.sum() / 0}"), r"line 3\) gave NaN"),
    ],
)
def test_a_faulty_part_gets_one_line_and_leaves_no_folder(tiny, capsys, words, source, message):
    Path("bad.py").write_text(source)
    assert main(["train", *tiny, *words.split(), "out=run"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line)
    assert not Path("run").exists()


def test_each_file_imports_its_own_neighbours_and_a_stored_name_finds_its_folder():
    files = {
        "part.py": "import helper\ndef f():\n from lib.deep import LATE\n return helper.N, LATE",
        "helper.py": "import random\nfrom amounts import N\nassert random.shuffle",
        "lib/deep.py": "import amounts\nLATE = 10 * amounts.N",
        "random.py": "",
    }
    for number, folder in enumerate("AB", 1):
        Path(folder, "lib").mkdir(parents=True)
        for name, text in (files | {"amounts.py": f"N = {number}"}).items():
            Path(folder, name).write_text(text)
    code = Code.of(["A/part.py", "B/part.py"])
    assert [code.find(f"{folder}/part.py:f")() for folder in "ABA"] == [(1, 10), (2, 20), (1, 10)]
