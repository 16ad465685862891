"""Record what a release promises: `python tests/release/record.py FOLDER`.

Run it once, with the release's own code on the path. A recorded folder is never made again.
"""

import _thread
import contextlib
import importlib.resources
import json
import runpy
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import battleship
from battleship.cli import COMMANDS

probes = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("probes.py"))))
command = probes.command

BOARD = ["env.width=5", "env.height=5", "env.fleet=[3,2]"]
TINY = ["agent.envs=8", "validation.games=4", "validation.adjust=false"]
SHORT = [*BOARD, *TINY, "steps=256", "validation.times=1", "network.channels=4"]
SWEEP = [*SHORT, "hydra.launcher.n_jobs=1"]
TUNE = ["tune", "space=space.yaml", "out=tuning", *SHORT, "agent.optimiser=adam"]
SPACE = "agent.learning_rate: {low: 0.002, high: 0.05, log: true}\nreward: [shaped, sparse]\n"

# With Adam, unlike SOAP, another processor's rounding hardly changes where a short run ends.
ADAM = ["agent.optimiser=adam", "agent.learning_rate=0.003"]
LOCAL = [*BOARD, *ADAM, "network=local", "network.channels=4"]
OWN = ["network=my_net.py:MyNet", "network.width=3", "obs=my_obs.py:with_rim"]
OWN += ["reward=my_reward.py:near_hits", "agent=my_agent.py:MyPPO", "agent.weight=0.5"]
OWN += ["placer=my_placer.py:all_lying"]
CODE = ["my_net.py", "my_obs.py", "my_reward.py", "my_agent.py", "my_placer.py"]
STAGE = "curriculum=[{width:4,height:4,fleet:[2],share:0.75}]"
RUNS = {
    "default": [*BOARD, "network.channels=4"],
    "own-parts": [*BOARD, *ADAM, *OWN],
    "self-play": ["experiment=self-play", *LOCAL, "self_play.games=8"],
    "occupancy": ["experiment=occupancy", *LOCAL],
    "memory": ["experiment=memory", *BOARD, *ADAM, "network.width=8", "agent.rollout=8"],
    "curriculum": [*LOCAL, STAGE],
    "reveal": [*LOCAL, "reveal=true"],
    "dqn": ["agent=dqn", *LOCAL, "agent.warmup=64", "agent.buffer=256"],
    "distill": ["agent=distill", *LOCAL, "agent.teacher=density"],
}
STEPS = 1024


def interrupt_after_a_validation(folder):
    table = folder / "progress.csv"
    while not table.exists() or len(table.read_text().splitlines()) < 2:
        time.sleep(0.001)
    _thread.interrupt_main()


def stopped_run(name):
    """Stop a run half way. Then finish a copy, to see where the release would have ended."""
    folder = Path("runs", name)
    code = CODE if name == "own-parts" else []
    words = [*RUNS[name], *TINY, f"steps={STEPS}", "validation.times=2"]
    threading.Thread(target=interrupt_after_a_validation, args=[folder], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        battleship.train(overrides=words, out=folder, progress=False)
        sys.exit(f"{name} ended before it could be stopped.")
    copy = shutil.copytree(folder, Path("finished", name))
    ended = battleship.train(resume=copy, code=code, progress=False)
    histories = probes.positions(rules := ended.config.env)
    half, end = (
        probes.outputs(run / "last.safetensors", rules, histories, code) for run in (folder, copy)
    )
    return {"code": code, "steps": STEPS, "histories": histories, "half": half, "end": end}


def stored_files():
    """Write one of each kind of file into the working folder, and describe them."""
    for name in CODE:
        shutil.copy(Path(battleship.__file__).parents[1] / "examples" / name, name)
    runs = {name: stopped_run(name) for name in RUNS}
    for name in set(RUNS) - {"own-parts", "self-play"}:
        shutil.rmtree(Path("finished", name))

    command("train", "-m", *SWEEP, "seed=0,1", "out=sweep")
    for file in Path("sweep").glob("*/config.json"):  # `out` names this machine's folder
        file.write_text(file.read_text().replace(f"{Path.cwd()}/", ""))
    Path("space.yaml").write_text(SPACE)
    command(*TUNE, "trials=2")

    command("maps", *BOARD, "placer=my_placer.py:all_lying", "count=40", "out=maps.json")
    command("fit", *BOARD, "maps=maps.json", "out=fitted.json")
    command("exploit", *BOARD, "player=scan", "games=400", "test_games=2", "out=exploiter.json")
    placers = ["fitted.json", "exploiter.json", "finished/self-play/placer.json"]

    two = ["evaluate", "players=[density,parity]", "workers=1"]
    command(*two, *BOARD, "maps=maps.json", "out=results/plain")
    command(*two, *BOARD, "games=6", "series=3", "placer=[edges,people]", "out=results/series")
    command(*two, "games=4", "adjust=true", "explain=true", "out=results/adjusted")
    command("duel", *two[1:], *BOARD, "games=4", "out=duel")
    command("record", "player=density", *BOARD, "games=2", "obs=raw", "workers=1", "out=density-v0")
    return {
        "runs": runs,
        "sweep": SWEEP,
        "tune": TUNE,
        "saved placers": {name: probes.maps_digest(name, probes.SMALL) for name in placers},
        "results": {name.name: probes.replays_digest(name) for name in Path("results").iterdir()},
        "duels": {"duel": probes.replays_digest("duel")},
        "datasets": {"density-v0": probes.dataset_digest(Path("density-v0"))},
    }


def interface(scratch):
    files = importlib.resources.files
    groups = sorted(
        f"{f.parent.name}={f.stem}" for f in files("battleship.configs").glob("*/*.yaml")
    )
    shipped = sorted(file.stem for file in files("battleship.agents").glob("pretrained/*"))
    envs = ["raw classic", "grid sparse", "ships shaped", "deduced shaped", "named shaped hasbro"]
    envs += ["deduced shaped named", "deduced shaped sea-battle"]
    placers = ["sequential", "uniform", "edges", "people"]
    networks = {}
    for name in (f"pretrained/{name}" for name in shipped):
        rules = next((r for r in ("sea-battle", "popgym-easy") if name.endswith(r)), "contest")
        histories = probes.positions(rules)
        heatmaps = probes.outputs(name, rules, histories)
        networks[name] = {"rules": rules, "histories": histories, "heatmaps": heatmaps}
    return {
        "keys": {name: probes.keys(name) for name in COMMANDS},
        "groups": {group: probes.keys("train", group) for group in groups},
        "players": {
            name: probes.shots(name) if name in probes.SIMPLE else None
            for name in battleship.players.BASELINES
        },
        "placers": {name: probes.maps_digest(name) for name in placers},
        "protocol": {
            s: probes.protocol(s, scratch) for s in ("anonymous", "named", "silent", "hits")
        },
        "envs": {settings: probes.env_digest(*settings.split()) for settings in envs},
        "adapters": {name: probe() for name, probe in probes.ADAPTERS.items()},
        "networks": networks,
    }


def record(folder):
    sys.setswitchinterval(0.0005)  # so that a run is stopped in time
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        promises = stored_files()
        bulk = ("tensorboard", ".lock", "*.png", "multirun.yaml", "__pycache__", "seed-*.log")
        shutil.copytree(scratch, folder, ignore=shutil.ignore_patterns(*bulk))
        promises |= interface(Path(scratch))
    (folder / "promises.json").write_text(json.dumps(promises, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
