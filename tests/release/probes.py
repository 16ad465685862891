"""What a release promises, read through its public interface alone.

`python tests/release/probes.py FOLDER` records it, once, at the release's commit.
test_release.py puts the same questions to today's code.
"""

import hashlib
import importlib
import inspect
import json
import pkgutil
import shutil
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

import battleship
from battleship import Result, Rules, generate_maps, make_player
from battleship.arena.referee import play_games

SMALL = Rules(5, 5, (3, 2))
TINY = ["env.width=5", "env.height=5", "env.fleet=[3,2]", "steps=1024", "agent.envs=32"]
TINY += ["validation.games=10", "validation.times=1", "network.channels=6"]
DESIGNS = {
    "line": ["network=line"],
    "cnn": ["network=cnn", "obs=ships", "symmetry=true"],
    "mlp": ["network=mlp", "obs=raw", "agent=dqn", "agent.warmup=64"],
    "xy": ["experiment=design1"],
    "window": ["experiment=design3"],
    "reveal": ["experiment=reveal"],
}
SWEEP = [*TINY, "seed=0,1", "hydra.launcher.n_jobs=1"]
ECHO = """
import sys
with open(sys.argv[1], "w", buffering=1) as log:
    for turn, line in enumerate(sys.stdin):
        log.write(line)
        print(turn % 5, turn // 5 % 5, flush=True)
"""


def parameters(function):
    """Each parameter's name, kind and whether it is required; and a plain default's value."""
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else _plain(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def _plain(value):
    return value if isinstance(value, bool | int | float | str | None) else "optional"


def members(thing):
    """The signature of a function, or those of a class and of the members that are our own."""
    if not callable(thing):
        return {}
    found = {} if isinstance(thing, type) and issubclass(thing, Exception | Result) else None
    found = {"()": parameters(thing)} if found is None else found
    for base in getattr(thing, "__mro__", ()):
        for name in vars(base) if base.__module__.startswith("battleship") else ():
            if not name.startswith("_") and hasattr(thing, name):
                member = getattr(thing, name)
                found[name] = parameters(member) if inspect.isroutine(member) else None
    return found


def surface():
    found = {}
    for _, name, _ in [
        (0, "battleship", 0),
        *pkgutil.walk_packages(battleship.__path__, "battleship."),
    ]:
        module = importlib.import_module(name)
        for key in getattr(module, "__all__", ()):
            found[f"{name}:{key}"] = members(getattr(module, key))
    return found


def dotted(data, prefix=""):
    for key, value in data.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def digest(*arrays):
    data = b"".join(np.asarray(array, dtype=np.float64).round(4).tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:16]


def env_digest(obs, reward):
    """Three games with repeats, through `Battleship-v0`."""
    env = gymnasium.make("battleship.envs:Battleship-v0", obs=obs, reward=reward)
    seen, actions = [env.reset(seed=3)[0]], np.random.default_rng(0)
    for _ in range(3):
        over = False
        while not over:
            observation, paid, won, capped, _ = env.step(int(actions.integers(100)))
            seen += [observation, paid + 0.0]
            over = won or capped
        seen.append(env.reset()[0])
    return digest(*seen)


def shots(name):
    games = play_games(lambda rules, seed: make_player(name, seed, rules), generate_maps(20, 77))
    return digest(*(game.cells for game in games))


def protocol(sinks, folder):
    """The lines that a program is sent in two games."""
    rules = Rules(5, 5, (3, 2), touching=False, sinks=sinks)
    (folder / "echo.py").write_text(ECHO)
    with make_player(f"cmd:{sys.executable} {folder}/echo.py {folder}/log", 0, rules) as program:
        play_games(program, generate_maps(2, 5, rules))
    return (folder / "log").read_text().splitlines()


def positions(rules):
    board = generate_maps(1, 9, rules)[0]
    for cell in play_games(make_player("density", 0, rules), [board])[0].cells:
        board.fire(cell % rules.width, cell // rules.width)
    return [board.history[: board.turns * part // 4] for part in range(4)]


def outputs(name, rules, histories):
    player = make_player(name, 0, rules)
    return [player.heatmap(history).round(6).tolist() for history in histories]


def record(folder):
    from battleship.api.compose import CONFIG_FOLDER, compose_data
    from battleship.cli import COMMANDS, main

    folder.mkdir(parents=True)
    networks = {f"pretrained/{name}": Rules() for name in ("best", "dqn", "ppo", "ppo-raw")}
    with tempfile.TemporaryDirectory() as scratch:
        for name, overrides in DESIGNS.items():
            main(["train", *overrides, *TINY, f"out={scratch}/{name}"])
            shutil.copy(f"{scratch}/{name}/last.safetensors", folder / f"{name}.safetensors")
            networks[f"{name}.safetensors"] = SMALL
        lines = {
            sinks: protocol(sinks, Path(scratch)) for sinks in ("anonymous", "named", "silent")
        }
        main(["train", "-m", *SWEEP, f"out={scratch}/sweep"])
        leave_out = shutil.ignore_patterns("tensorboard", ".lock", "*.log", "multirun.yaml")
        shutil.copytree(f"{scratch}/sweep", folder / "sweep", ignore=leave_out)
    groups = sorted(f"{file.parent.name}={file.stem}" for file in CONFIG_FOLDER.glob("*/*.yaml"))
    stored = {
        "surface": surface(),
        "keys": {name: sorted(dotted(compose_data(name, []))) for name in COMMANDS},
        "groups": {group: sorted(dotted(compose_data("train", [group]))) for group in groups},
        "players": {name: shots(name) for name in battleship.players.BASELINES},
        "protocol": lines,
        "envs": {
            f"{obs} {reward}": env_digest(obs, reward)
            for obs, reward in [("raw", "classic"), ("grid", "sparse"), ("ships", "shaped")]
        }
        | {"deduced shaped": env_digest("deduced", "shaped")},
        "networks": {
            name: {
                "histories": (histories := positions(rules)),
                "heatmaps": outputs(name if "/" in name else folder / name, rules, histories),
            }
            for name, rules in networks.items()
        },
    }
    (folder / "promises.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
