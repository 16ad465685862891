"""The README's commands, in order and at a small budget, in a folder that looks like a clone."""

import asyncio
import io
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import uvicorn

from battleship.cli import main

ROOT = Path(__file__).parents[2]
SETUP = (
    "git clone ",
    "cd ",
    "pip install ",
    "python -m venv ",
    "python3 -m venv ",
    ". ",
    "source ",
)
BUDGET = {
    "train": ["steps=2048", "validation.games=4", "validation.times=1"],
    "evaluate": ["games=4", "workers=1"],
    "duel": ["games=4", "workers=1"],
    "report": ["games=4", "workers=1"],
    "play": ["port=0"],
    "maps": ["count=4"],
}


def blocks(language, page="README.md"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(script):
    lines = re.split(r"\n|&&", script.replace("\\\n", ""))
    return [words for line in lines if (words := shlex.split(line, comments=True))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "testRuns").mkdir()
    for file in (ROOT / "testRuns").iterdir():
        few = json.loads(file.read_text())[:4]
        (tmp_path / "testRuns" / file.name).write_text(json.dumps(few))
    # A game in the terminal meets the end of its input, and the server stops once it has started.
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr(uvicorn.Server, "main_loop", lambda _: asyncio.sleep(0))


def run_small(command, arguments):
    keys = {argument.partition("=")[0] for argument in arguments}
    budget = [] if "resume" in keys else BUDGET[command]
    if "maps" in keys:
        budget = [override for override in budget if not override.startswith("games=")]
    if "-m" in keys:
        budget = [*budget, "hydra.launcher.n_jobs=1"]
    return main([command, *arguments, *budget])


def run(words):
    match words:
        case ["battleship", command, *arguments]:
            assert run_small(command, arguments) == 0, words
        case ["python", "train.py" | "evaluate.py" | "play.py" as script, *arguments]:
            assert run_small(script.removesuffix(".py"), arguments) == 0, words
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


def test_the_readmes_commands_work(clone):
    found = commands("\n".join(blocks("sh")))
    assert ["make", "run"] in found
    for words in found:
        run(words)


@pytest.mark.parametrize("page", [p for p in ("README.md", "docs/rules.md") if blocks("python", p)])
def test_the_python_examples_work(clone, page):
    exec("\n".join(blocks("python", page)), {})


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
