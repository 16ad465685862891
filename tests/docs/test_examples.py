"""Every example in the README and in docs/, in order, at a small budget, as if in a clone."""

import asyncio
import io
import json
import re
import runpy
import shlex
import shutil
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from unittest.mock import patch

import pytest
import uvicorn

import battleship
from battleship.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SETUP = ("pip install ", "python -m venv ", ". ", "export ", "jupyter ")
TRAINING = {"steps": 256, "agent.envs": 32, "validation.games": 4, "validation.times": 1}
TRAINING |= {"validation.adjust": False}
TRAIN = [f"{key}={value}".lower() for key, value in TRAINING.items()]
FEW_GAMES = {"games": 4, "workers": 1}
BUDGET = {
    "train": TRAIN,
    "tune": [*TRAIN, "trials=1"],
    "evaluate": ["games=4", "workers=1"],
    "duel": ["games=4", "workers=1"],
    "report": ["games=4", "workers=1"],
    "play": ["port=0"],
    "maps": ["count=4"],
    "fit": [],
    "record": ["games=4", "workers=1"],
    "exploit": ["games=4", "test_games=4", "workers=1"],
}
ON_RAY = ("RAY_ADDRESS=", "hydra/launcher=ray", "backend=ray")  # test_ray.py runs these on Ray


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(script):
    lines = re.split(r"\n|&&", script.replace("\\\n", ""))
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def within(budget, function):
    return lambda *arguments, **keys: function(*arguments, **keys | budget)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "testRuns").mkdir()
    for file in (ROOT / "testRuns").iterdir():
        few = json.loads(file.read_text())[:4]
        (tmp_path / "testRuns" / file.name).write_text(json.dumps(few))
    monkeypatch.syspath_prepend(tmp_path / "examples")
    for name, budget in {"train": TRAINING, "evaluate": FEW_GAMES, "duel": FEW_GAMES}.items():
        monkeypatch.setattr(battleship, name, within(budget, getattr(battleship, name)))
    # A game in the terminal meets the end of its input, and the server stops once it has started.
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr(uvicorn.Server, "main_loop", lambda _: asyncio.sleep(0))


def run_small(command, arguments):
    keys = {argument.partition("=")[0] for argument in arguments}
    budget = [] if "resume" in keys else BUDGET[command]
    if "maps" in keys:
        budget = [override for override in budget if not override.startswith("games=")]
    if "--cfg" in keys:
        budget = []
    if "-m" in keys:
        budget = [*budget, "hydra.launcher.n_jobs=1"]
    return main([command, *arguments, *budget])


class Parsed(Exception):
    pass


def start_benchmark(script, arguments):
    """A benchmark takes minutes, so it runs only as far as reading its arguments."""

    def parse_and_stop(parser):
        assert parser.parse_known_args(arguments)[1] == []
        raise Parsed

    main = runpy.run_path(str(ROOT / script))["main"]
    with patch.object(ArgumentParser, "parse_args", parse_and_stop), pytest.raises(Parsed):
        main()


def run(words):
    match [word for word in words if not word.startswith(ON_RAY)]:
        case ["battleship", command, *arguments]:
            assert run_small(command, arguments) == 0, words
        case ["python", "train.py" | "evaluate.py" | "play.py" as script, *arguments]:
            assert run_small(script.removesuffix(".py"), arguments) == 0, words
        case ["python", script, *arguments] if script.startswith("benchmarks/"):
            start_benchmark(script, arguments)
        case ["make", *targets]:
            dry = ["make", "--dry-run", "--no-print-directory", *targets]
            recipe = subprocess.run(
                dry, cwd=ROOT, capture_output=True, text=True, check=True
            ).stdout
            for line in re.findall(r"python (?:train|evaluate)\.py [^;\n]*", recipe):
                run(shlex.split(line.replace("$out", "runs/made")))
        case ["tensorboard", "--logdir", folder]:
            assert any(Path(folder).rglob("events.out.tfevents.*")), words
        case _:
            assert shlex.join(words).startswith(SETUP), f"This test cannot run {words}"


def case(page):
    """What a newcomer types first is always checked. The other pages repeat other tests' work."""
    marks = () if page.name in ("README.md", "tutorial.md") else pytest.mark.slow
    return pytest.param(page, marks=marks, id=page.relative_to(ROOT).as_posix())


@pytest.mark.parametrize("page", [case(page) for page in PAGES if blocks(page)])
def test_a_pages_examples_work(clone, page):
    if "cmd:node" in page.read_text() and not shutil.which("node"):
        pytest.skip("needs Node.js")
    names = {"__name__": "__main__"}
    for language, text in blocks(page):
        assert language in ("sh", "python", "yaml", "text")
        if language == "sh":
            for words in commands(text):
                run(words)
        elif language == "python":
            exec(text, names)
        elif language == "yaml":  # its first line names its file
            file = Path(text.split()[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
