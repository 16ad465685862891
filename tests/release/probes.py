"""What a release promises, read through its public interface alone.

record.py puts these questions to a release, and test_release.py puts them to today's code.
"""

import contextlib
import functools
import hashlib
import io
import sys

import gymnasium
import numpy as np
import yaml

from battleship import Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.arena.results import load_replays
from battleship.cli import main

SMALL = Rules(5, 5, (3, 2))
SIMPLE = ("scan", "random", "hunt_target", "parity", "natural", "density")  # never to change
ECHO = """
import sys
with open(sys.argv[1], "w", buffering=1) as log:
    for turn, line in enumerate(sys.stdin):
        log.write(line)
        print(turn % 5, turn // 5 % 5, flush=True)
"""


def dotted(data, prefix=""):
    for key, value in data.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def command(*words):
    """What a command prints. It must succeed."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(list(words)) == 0, words
    return printed.getvalue()


@functools.cache
def keys(*words):
    return sorted(dotted(yaml.safe_load(command(*words, "--cfg", "job"))))


def digest(*arrays):
    data = b"".join(np.asarray(array, dtype=np.float64).round(4).tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:16]


def env_digest(obs, reward, rules="contest"):
    """Three games with repeats, through `Battleship-v0`."""
    env = gymnasium.make("battleship.envs:Battleship-v0", rules=rules, obs=obs, reward=reward)
    seen, actions = [env.reset(seed=3)[0]], np.random.default_rng(0)
    for _ in range(3):
        over = False
        while not over:
            observation, paid, won, capped, _ = env.step(int(actions.integers(100)))
            seen += [observation, paid + 0.0]
            over = won or capped
        seen.append(env.reset()[0])
    return digest(*seen)


def vector_digest():
    """Enough random shots for several games to end and restart."""
    envs = gymnasium.make_vec("battleship.envs:Battleship-v0", num_envs=3, rules=SMALL)
    seen, actions = [envs.reset(seed=3)[0]], np.random.default_rng(0)
    for _ in range(200):
        *step, info = envs.step(actions.integers(25, size=3))
        seen += [*step, info["action_mask"]]
    return digest(*seen)


def sb3_digest():
    from battleship.envs.sb3 import BattleshipVecEnv

    envs, actions = BattleshipVecEnv(3, rules=SMALL), np.random.default_rng(0)
    envs.seed(3)
    seen = [envs.reset()]
    for _ in range(200):
        *step, infos = envs.step(actions.integers(25, size=3))
        seen += [*step, *(info.get("terminal_observation", 0) for info in infos)]
    return digest(*seen)


def duel_digest(extra_shot=False, placer=None):
    """One game of `duel_v0`, in which both sides place and fire at random."""
    from battleship.envs import duel_v0

    env = duel_v0.env(rules=SMALL, extra_shot=extra_shot, placer=placer)
    env.reset(seed=3)
    seen, actions = [], np.random.default_rng(0)
    for agent in env.agent_iter():
        fields, reward, over, capped, _ = env.last()
        seen += [fields[key] for key in ("observation", "action_mask", "ships", "incoming")]
        seen += [fields["placing"], reward, agent == "player_0"]
        legal = np.flatnonzero(fields["action_mask"])
        env.step(None if over or capped else int(actions.choice(legal)))
    return digest(*seen)


ADAPTERS = {
    "vector": vector_digest,
    "sb3": sb3_digest,
    "duel_v0": duel_digest,
    "duel_v0 with extra shots and a placer": lambda: duel_digest(True, "edges"),
}


def maps_digest(placer, rules="contest"):
    maps = generate_maps(20, 5, rules, placer=placer)
    return digest([(s.x, s.y, s.length, s.horizontal) for board in maps for s in board.ships])


def replays_digest(folder):
    return digest(
        *([shot[:3] for shot in replay.board().history] for replay in load_replays(folder))
    )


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
        board.fire(cell % board.rules.width, cell // board.rules.width)
    return [board.history[: board.turns * part // 4] for part in range(4)]


def outputs(name, rules, histories, code=None):
    player = make_player(name, 0, rules, code=code)
    return [player.heatmap(history).round(6).tolist() for history in histories]


def dataset_digest(folder):
    """A Minari dataset's games, and what its own env pays for a game of shots in order."""
    import minari

    dataset = minari.load_dataset(str(folder.absolute()))
    stored = [
        array
        for game in dataset.iterate_episodes()
        for array in (game.observations, game.actions, game.rewards, game.infos["action_mask"])
    ]
    env = dataset.recover_environment()
    env.reset(seed=3)
    return digest(*stored, [env.step(cell)[1] + 0.0 for cell in range(8)])
