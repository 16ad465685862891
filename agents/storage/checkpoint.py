"""Checkpoints as agents: what is stored about one, and rebuilding it from that."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import AgentSpec, Network, count_weights
from battleship.agents.parts import Choice, Parts, is_own_choice, stored_parts
from battleship.agents.storage.behaviour import behaviour, refuse_changed
from battleship.agents.storage.catalog import find_checkpoint, read_checkpoint
from battleship.agents.storage.tensor_file import decode, encode
from battleship.envs.observations import BASE
from battleship.envs.planes import OBSERVATIONS
from battleship.game.rules import CONTEST, Rules
from battleship.support.code import NO_CODE, Code
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.formats import upgrade
from battleship.support.importing import title_in
from battleship.support.schema import parse

LIBRARIES = ("battleship-rl", "torch", "stable-baselines3", "sb3-contrib", "gymnasium", "numpy")
STATE = "state/"  # the prefix of tensors that only a resume needs


@dataclass(frozen=True)
class Checkpoint:
    """A file's contents, as data. `metadata` holds each key's decoded JSON."""

    path: Path
    spec: AgentSpec
    weights: dict[str, Tensor]
    metadata: dict[str, Any]
    state: dict[str, Tensor]

    def rebuild(
        self, code: Code = NO_CODE, rules: Rules | None = None
    ) -> tuple[Network, list[str]]:
        """The network, for its own rules or for others, with any warnings for the user."""
        own = self.spec.rules
        choices = {"network": self.spec.network, "obs": self.spec.obs}
        try:
            parts = stored_parts(choices, self.metadata["sources"], code)
            network = self._network(own, parts)
            refuse_changed(self.metadata, network, parts, self.path)
        except BattleshipError as error:
            raise BattleshipError(f"{self.path}: {error}") from error.__cause__
        # Placement changes the maps, not the game.
        if rules is None or replace(own, placement=rules.placement) == rules:
            return network, []
        cure = " ".join(own.overrides(CONTEST)) or "env=contest"
        misfit = BattleshipError(
            f"{self.path} was made for other rules, and its network cannot play "
            f"{' '.join(rules.overrides(own))}. Use it with: {cure}"
        )
        try:
            adapted = self._network(rules, parts)
        except BattleshipError:
            raise misfit from None
        if network.flat and adapted.view_shape != network.view_shape:
            raise misfit
        if rules in parse(tuple[Rules, ...], self.metadata["config"].get("more_envs", ())):
            return adapted, []
        name = Path(*self.path.with_suffix("").parts[-2:]).as_posix()
        return adapted, [f"{name} was trained for other rules ({cure})."]

    def _network(self, rules: Rules, parts: Parts) -> Network:
        spec = replace(self.spec, rules=rules)
        misfit = BattleshipError(f"Its weights don't fit the {parts['network'].name} network.")
        # No memory is spent on the file's word alone.
        if count_weights(spec, parts) > sum(weight.numel() for weight in self.weights.values()):
            raise misfit
        with torch.random.fork_rng(devices=[]):
            network = Network(spec, parts)
        if not self.fits(network):
            raise misfit
        network.load_state_dict(self.weights)
        return network

    def fits(self, network: Network) -> bool:
        """Whether the stored weights have this network's names and shapes."""
        shapes = {key: value.shape for key, value in network.state_dict().items()}
        return shapes == {key: value.shape for key, value in self.weights.items()}


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            versions[name] = "not installed"
    return versions


def _obs_version(obs: Choice) -> int | None:
    name = obs.get("base", BASE) if is_own_choice(obs) else obs["name"]
    return getattr(OBSERVATIONS.get(str(name)), "version", None)


def save_checkpoint(
    path: Path,
    network: Network,
    config: TrainConfig,
    steps: int,
    notes: Mapping[str, Any] | None = None,
    state: Mapping[str, Tensor] | None = None,
    parts: Parts | None = None,
) -> None:
    """Write the weights atomically, with any further `notes`, `state` tensors and `parts`."""
    play = asdict(network.spec)
    options = play.pop("obs")
    observation = {"version": _obs_version(options), "name": options.pop("name")}
    metadata = {
        "rules": play.pop("rules"),
        "observation": observation | ({"options": options} if options else {}),
        "network": play.pop("network"),
        "play": play,
        "sources": config.sources,
        "behaviour": behaviour(network, parts or {"network": network.part, "obs": network.obs}),
        "training_maps": sorted(network.training_maps),
        "config": replace(config, out=None).stored(),
        "steps": steps,
        "versions": _versions(),
        **(notes or {}),
    }
    tensors = network.state_dict() | {STATE + key: value for key, value in (state or {}).items()}
    write_atomically(path, encode(tensors, metadata))


def load_checkpoint(name: str | os.PathLike[str], data: bytes | None = None) -> Checkpoint:
    """Read a file, a run folder's best checkpoint or `pretrained/<name>`; or else its `data`."""
    path = find_checkpoint(name) if data is None else Path(name)
    data = read_checkpoint(path) if data is None else data
    try:
        tensors, metadata = decode(data)
        metadata = upgrade("checkpoint", metadata, tensors=tensors)
        state = {k.removeprefix(STATE): tensors.pop(k) for k in [*tensors] if k.startswith(STATE)}
        metadata["sources"] = parse(dict[str, str], metadata.get("sources", {}), "sources")
        metadata["behaviour"] = parse(dict[str, list[float] | str], metadata.get("behaviour", {}))
        if any(weight.float().isnan().any() for weight in tensors.values()):
            raise BattleshipError("Its weights are damaged: some are not numbers.")
        return Checkpoint(path, _spec(metadata), tensors, metadata, state)
    except BattleshipError as error:
        raise BattleshipError(f"{path}: {error}") from None


def _spec(metadata: dict[str, Any]) -> AgentSpec:
    try:
        seen = metadata["observation"]
        obs = {**seen.get("options", {}), "name": seen["name"]}
        parts = {"rules": metadata["rules"], "network": metadata["network"], "obs": obs}
        spec, stored = parse(AgentSpec, {**metadata["play"], **parts}), seen["version"]
    except (KeyError, TypeError, AttributeError) as error:
        raise BattleshipError(f"Its metadata is damaged ({error!r}).") from None
    if stored != _obs_version(obs):
        raise BattleshipError(
            f"It needs version {stored} of obs={obs['name']}. Upgrade battleship-rl."
        )
    return spec


def _with_silent_layers(source: Checkpoint, network: Network) -> dict[str, Tensor]:
    """A `span` network's weights, for one with more layers at its end that change nothing yet."""
    own, weights = network.state_dict(), dict(source.weights)
    for key in own.keys() - weights.keys():
        if key.startswith("body.near."):
            weights[key] = torch.zeros_like(own[key]) if ".mix." in key else own[key]
        elif key.startswith("body.local."):
            weights[key] = own[key]
    if not source.spec.network.get("local"):
        for key in ("action.weight", "occupancy.weight", "value.0.weight"):
            weights[key] = functional.pad(weights[key], (0, network.spec.network.get("local", 0)))
    return weights


def start_from(network: Network, name: str) -> None:
    """Copy a checkpoint's weights. Between a policy and Q values, those two heads start anew."""
    source = load_checkpoint(name)
    old, new = source.spec, network.spec
    if old.network["name"] == new.network["name"] == "span":
        source = replace(source, weights=_with_silent_layers(source, network))
    same_view = (
        title_in(old.obs["name"]) == title_in(new.obs["name"]) and old.actions == new.actions
    )
    if not (source.fits(network) and same_view):
        words = [
            f"{kind}={value}" if key == "name" else f"{kind}.{key}={value}"
            for kind, choice in (("obs", old.obs), ("network", old.network))
            for key, value in sorted(choice.items(), key=lambda item: item[0] != "name")
        ]
        board = f", and a {old.rules.width}x{old.rules.height} board" if network.flat else ""
        raise BattleshipError(
            f"init={name} does not fit this run's network. It needs {' '.join(words)} "
            f"actions={old.actions} reveal={str(old.reveal).lower()}{board}."
        )
    weights, own = dict(source.weights), network.state_dict()
    if (old.head == "policy") != (new.head == "policy"):
        weights |= {key: own[key] for key in own if key.startswith(("action.", "value."))}
    elif old.head == "policy" and len(network.choices) == 1:
        # The policy stays as it was, whatever share of it the occupancy head gives from now on.
        for key in ("weight", "bias"):
            moved = (old.occupancy_gain - new.occupancy_gain) * weights[f"occupancy.{key}"]
            weights[f"action.{key}"] = weights[f"action.{key}"] + moved
    network.load_state_dict(weights)
    network.training_maps |= set(source.metadata.get("training_maps", ()))
