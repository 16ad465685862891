"""Build the wheel, compare it with the source, and use it from another folder."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command: str | Path, folder: Path) -> None:
    print("$", *command, flush=True)
    subprocess.run(command, cwd=folder, check=True)


def source_files() -> dict[str, bytes]:
    """Every file of the package by its name in the wheel, found through the symlinks."""
    return {
        Path(folder, name).relative_to(ROOT).as_posix(): Path(folder, name).read_bytes()
        for folder, _, names in os.walk(ROOT / "battleship", followlinks=True)
        for name in names
        if Path(folder).name != "__pycache__"
    }


def build(scratch: Path) -> Path:
    """Build from a copy, because setuptools packs whatever an earlier build left in build/."""
    made = (".*", "build", "runs", "site", "sweeps", "*.egg-info", "__pycache__")
    leave_out = shutil.ignore_patterns(*made)
    source = shutil.copytree(ROOT, scratch / "source", symlinks=True, ignore=leave_out)
    run(sys.executable, "-m", "build", "--quiet", "--outdir", scratch, source, folder=scratch)
    return next(scratch.glob("*.whl"))


def compare(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
        packed = {name: archive.read(name) for name in names}
    if (top := {name.split("/")[0] for name in packed}) != {"battleship"}:
        sys.exit(f"The wheel must install one top-level name, not {sorted(top)}.")
    if wrong := sorted({name for name, _ in packed.items() ^ source_files().items()}):
        sys.exit(f"The wheel and the source differ in {wrong}. See [tool.setuptools].")


def install(wheel: Path, home: Path) -> Path:
    """Make an environment that has the wheel, and borrows only the dependencies from this one."""
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", str(home / "bin/python")]
    run(*pip, "install", "--quiet", "--no-deps", wheel, folder=home)
    # A folder named in a .pth file has its own .pth files ignored, the editable install's too.
    packages = next(home.glob("lib/python*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/battleship"


def use(battleship: Path, folder: Path) -> None:
    for name in ("envs", "agents", "configs"):  # a user's own folders must not get in the way
        (folder / name).mkdir(parents=True)
    for name in ("my_net.py", "my_obs.py", "my_reward.py"):
        shutil.copy(ROOT / "examples" / name, folder)
    own = ["network=my_net.py:MyNet", "obs=my_obs.py:with_rim", "reward=my_reward.py:near_hits"]
    small = ["steps=1024", "validation.games=4", "validation.adjust=false"]
    run(battleship, "train", *own, *small, "out=mine", folder=folder)
    entrants = ["ckpt=[mine,pretrained/ppo]", "code=[my_net.py,my_obs.py]"]
    run(battleship, "evaluate", *entrants, "games=20", "out=scores", folder=folder)
    players = json.loads((folder / "scores/results.json").read_text())["players"]
    if [(player["games"], player["unfinished"]) for player in players] != [(20, 0)] * 5:
        sys.exit(f"Expected 20 finished games for each of five players, not {players}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wheel = build(scratch)
        compare(wheel)
        use(install(wheel, scratch / "venv"), scratch / "elsewhere")
    print("The wheel matches the source and works.")


if __name__ == "__main__":
    main()
