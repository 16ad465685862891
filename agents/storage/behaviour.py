"""What a user's parts give on a few fixed games, so that a checkpoint notices if they change.

An answer is stored as its length and a few projections, which rounding hardly moves.
"""

import ast
import copy
import hashlib
import inspect
import linecache
import sys
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.utils import set_random_seed
from torch.nn import functional

from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts
from battleship.envs.controls import CONTROLS
from battleship.envs.engine import Engine
from battleship.envs.observations import Observer
from battleship.envs.rewards import Paymaster
from battleship.game.dealing import WATER
from battleship.game.placers import as_placer
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.generators import global_generators_kept
from battleship.support.parts import Part, source_hash
from battleship.support.seeds import derive_seed, random_state

GAMES, LOOKS, PROJECTIONS = 4, 12, 12
TOLERANCE = 3e-4  # of an answer's length

Summary = list[float] | str


def _fixed_games(rules: Rules) -> tuple[Engine, NDArray[np.int64]]:
    """New games, and their [turn, game] shots: scattered, with a repeat, and to the last hit."""
    engine = Engine(GAMES, rules)
    engine.map_source.seed("behaviour")
    engine.reset(np.arange(GAMES))
    ranks = np.array([[derive_seed(g, c) % 1000 for c in range(rules.cells)] for g in range(GAMES)])
    sooner = (
        (engine.ships != WATER) * 200 * np.arange(GAMES)[:, None]
    )  # some games find ships early
    order = np.argsort(ranks - sooner, axis=1, kind="stable").T
    return engine, np.insert(order, 1, order[0], axis=0)


def _observations(network: Network) -> Iterator[NDArray[np.float32]]:
    engine, shots = _fixed_games(network.spec.rules)
    observer = Observer(network.obs, engine.histories)
    controls = CONTROLS[network.spec.actions](engine.histories)
    for turn, cells in enumerate(shots):
        if turn < 3 or turn % max(len(shots) // LOOKS, 1) == 0:
            yield controls.view(observer.observe())
        engine.fire(cells)


@torch.no_grad()
def _answer(part: Part, network: Network) -> NDArray[Any]:
    rules = network.spec.rules
    set_random_seed(0)
    if part.kind == "placer":
        return as_placer(part, rules).deal(GAMES, random_state("behaviour"))
    if part.kind == "reward":
        engine, shots = _fixed_games(rules)
        paymaster = Paymaster(part, engine)
        return np.stack([paymaster.fire(cells)[1] for cells in shots])
    seen = torch.from_numpy(np.stack(list(_observations(network))))
    if part.kind == "obs":
        return seen.numpy()
    network = copy.deepcopy(network).cpu().eval() if network.device.type != "cpu" else network
    if network.has_memory:
        return network.remember(seen, network.start(GAMES))[0].numpy()
    if network.spec.reveal:
        seen = functional.pad(seen, (0, 0, 0, 0, 0, 1))
    return network.features(seen.flatten(0, 1)).numpy()


@cache  # the file may be edited while the class that it once defined goes on training
def _hash_of_code(target: Any) -> str:
    """Of a class's file, without comments and docstrings. In a script, of the class alone."""
    try:
        owner = target if target.__module__ == "__main__" else sys.modules[target.__module__]
        linecache.checkcache()
        tree = ast.parse(textwrap.dedent(inspect.getsource(owner)))
    except (OSError, TypeError, KeyError):
        return source_hash(target)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()


def _summary(part: Part, network: Network) -> Summary:
    if part.kind == "agent":  # it answers nothing that a position could ask, so its code stands in
        return _hash_of_code(part.target)
    with global_generators_kept(), torch.random.fork_rng():
        answer = _answer(part, network).astype(np.float64).ravel()
    places = np.arange(1, len(answer) + 1) ** 2 % 10_007
    projections = [answer @ np.cos(places * (1 + turn)) for turn in range(PROJECTIONS)]
    return [float(np.linalg.norm(answer)), *map(float, projections)]


def _agree(first: Summary, second: Any) -> bool:
    if isinstance(first, str) or not isinstance(second, list) or len(first) != len(second):
        return first == second
    return np.allclose(first, second, rtol=0, atol=TOLERANCE * first[0] + 1e-9)


def behaviour(network: Network, parts: Parts) -> dict[str, Summary]:
    """A summary for each of the user's parts, unless it answers differently from call to call."""
    summaries = {kind: _summary(part, network) for kind, part in parts.items() if part.is_own}
    return {k: s for k, s in summaries.items() if _agree(s, _summary(parts[k], network))}


def refuse_changed(
    metadata: Mapping[str, Any], network: Network, parts: Parts, path: object
) -> None:
    """Refuse a user's part that is not what the checkpoint at `path` was trained with."""
    for kind in sorted(parts, key=lambda kind: kind == "network"):  # that one reads the obs
        part, stored = parts[kind], metadata["behaviour"].get(kind)
        if not part.is_own:
            continue
        if stored is None:
            same = source_hash(part.target) == metadata["sources"].get(kind)
            change = "has another source text than it was trained with"
        else:
            same = _agree(_summary(part, network), stored)
            change = "no longer does what it did in training"
        if not same:
            raise BattleshipError(
                f"{kind}={part.name} {change}. Put that code back, or train today's code from "
                f"these weights, in a new run with init={path}"
            )
