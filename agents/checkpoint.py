"""Checkpoints: one safetensors file with JSON metadata. Loading never unpickles."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from battleship.agents.catalog import find_checkpoint
from battleship.agents.config import TrainConfig
from battleship.agents.network import Blueprint, Network
from battleship.envs.observations import observer_class
from battleship.game.rules import CONTEST, Rules
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.schema import parse

FORMAT_VERSION = 1
LIBRARIES = ("battleship-rl", "torch", "stable-baselines3", "sb3-contrib", "gymnasium", "numpy")
STATE = "state/"  # the prefix of tensors that only a resume needs


@dataclass(frozen=True)
class Checkpoint:
    """A loaded file. `metadata` holds each key's decoded JSON."""

    path: Path
    network: Network
    metadata: dict[str, Any]
    state: dict[str, Tensor]

    def require(self, rules: Rules) -> None:
        """Refuse other rules. Placement may differ: it changes the maps, not the game."""
        own = self.network.blueprint.rules
        if replace(own, placement=rules.placement) != rules:
            cure = " ".join(own.overrides(CONTEST)) or "env=contest"
            raise BattleshipError(
                f"{self.path} was made for other rules than {' '.join(rules.overrides(own))}. "
                f"Use it with: {cure}"
            )


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            versions[name] = "not installed"
    return versions


def save_checkpoint(
    path: Path,
    network: Network,
    config: TrainConfig,
    steps: int,
    notes: Mapping[str, Any] | None = None,
    state: Mapping[str, Tensor] | None = None,
) -> None:
    """Write the weights atomically, with any further `notes` and `state` tensors."""
    agent = asdict(network.blueprint)
    metadata = {
        "format_version": FORMAT_VERSION,
        "rules": agent.pop("rules"),
        "observation": {
            "name": agent.pop("obs"),
            "version": observer_class(config.obs.name).version,
        },
        "network": agent.pop("network"),
        "play": agent,
        "config": asdict(replace(config, out=None)),
        "steps": steps,
        "versions": _versions(),
        **(notes or {}),
    }
    tensors = network.state_dict() | {STATE + key: value for key, value in (state or {}).items()}
    tensors = {key: value.detach().cpu().contiguous() for key, value in tensors.items()}
    write_atomically(path, save(tensors, {key: json.dumps(item) for key, item in metadata.items()}))


def load_checkpoint(name: str | os.PathLike[str]) -> Checkpoint:
    """Read a file, a run folder's best checkpoint or `pretrained/<name>`."""
    path = find_checkpoint(name)
    if not path.is_file():
        raise BattleshipError(f"{path} is not a file, so it cannot be a checkpoint.")
    try:
        with safe_open(path, framework="pt") as file:
            texts = file.metadata() or {}
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, RuntimeError, ValueError) as error:
        raise BattleshipError(
            f"{path} is cut short, damaged or not a safetensors file ({str(error)[:120]}). "
            "Copy it again, or use another checkpoint."
        ) from None
    state = {
        key.removeprefix(STATE): tensors.pop(key) for key in [*tensors] if key.startswith(STATE)
    }
    try:
        metadata = _metadata(texts)
        return Checkpoint(path, _network(_blueprint(metadata), tensors), metadata, state)
    except BattleshipError as error:
        raise BattleshipError(f"{path}: {error}") from None


def _metadata(texts: Mapping[str, str]) -> dict[str, Any]:
    found = texts.get("format_version", "")
    if not (found.isascii() and found.isdigit() and len(found) < 9 and int(found) >= 1):
        raise BattleshipError("This is not a battleship-rl checkpoint: it has no format_version.")
    if int(found) > FORMAT_VERSION:
        raise BattleshipError(
            f"It has format {found}, newer than this version's {FORMAT_VERSION}. "
            "Upgrade battleship-rl."
        )
    try:
        return {key: json.loads(text) for key, text in texts.items()}
    except (ValueError, RecursionError):
        raise BattleshipError("Its metadata is damaged: broken JSON.") from None


def _blueprint(metadata: dict[str, Any]) -> Blueprint:
    try:
        name, stored = metadata["observation"]["name"], metadata["observation"]["version"]
        parts = {"rules": metadata["rules"], "network": metadata["network"], "obs": name}
        blueprint = parse(Blueprint, {**metadata["play"], **parts})
    except (KeyError, TypeError) as error:
        raise BattleshipError(f"Its metadata is damaged ({error!r}).") from None
    if stored != observer_class(name).version:
        raise BattleshipError(f"It needs version {stored} of obs={name}. Upgrade battleship-rl.")
    return blueprint


def _network(blueprint: Blueprint, weights: dict[str, Tensor]) -> Network:
    with torch.device("meta"):  # no memory is spent, and no random number drawn, on its word alone
        network = Network(blueprint)
    shapes = {key: value.shape for key, value in network.state_dict().items()}
    if shapes != {key: value.shape for key, value in weights.items()}:
        raise BattleshipError(f"Its weights don't fit the {blueprint.network.name} network.")
    if not all(
        value.is_floating_point() and value.float().isfinite().all() for value in weights.values()
    ):
        raise BattleshipError("Its weights are damaged: some are not finite numbers.")
    network.load_state_dict({key: value.float() for key, value in weights.items()}, assign=True)
    return network


def start_from(network: Network, name: str) -> None:
    """Copy a checkpoint's weights. Between a policy and Q values, those two heads start anew."""
    source = load_checkpoint(name)
    old, new = source.network.blueprint, network.blueprint
    weights, own = source.network.state_dict(), network.state_dict()
    fits = {k: v.shape for k, v in weights.items()} == {k: v.shape for k, v in own.items()}
    if not fits or (old.obs, old.actions) != (new.obs, new.actions):
        body = old.network
        raise BattleshipError(
            f"init={name} does not fit this run's network. It needs obs={old.obs} "
            f"network={body.name} network.channels={body.channels} network.layers={body.layers} "
            + (f"network.heads={body.heads} " if body.name == "span" else "")
            + f"actions={old.actions} reveal={str(old.reveal).lower()}"
            + (f" and a {old.rules.width}x{old.rules.height} board." if body.name == "mlp" else "")
        )
    if (old.head == "policy") != (new.head == "policy"):
        weights |= {key: own[key] for key in own if key.startswith(("action.", "value."))}
    network.load_state_dict(weights)
