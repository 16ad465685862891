"""A run's four parts: built in, named by the user now, or stored and then supplied with `code=`."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import yaml

from battleship.envs.planes import OBSERVATIONS
from battleship.envs.rewards import as_reward
from battleship.support.code import Code, missing_code
from battleship.support.importing import reference
from battleship.support.parts import Part, as_part, name_of

# Checkpoints store these names, so a network's layers must never change under its name.
NETWORKS = {
    "span": "battleship.agents.networks.span:SpanBody",
    "line": "battleship.agents.networks.conv:LineBody",
    "local": "battleship.agents.networks.span:LocalBody",
    "cnn": "battleship.agents.networks.conv:ConvBody",
    "mlp": "battleship.agents.networks.mlp:FlatBody",
    "gru": "battleship.agents.networks.memory:GRUMemory",
    "lstm": "battleship.agents.networks.memory:LSTMMemory",
    "transformer": "battleship.agents.networks.memory:TransformerMemory",
    "sum": "battleship.agents.networks.memory:SumMemory",
}
MEMORIES = ("gru", "lstm", "transformer", "sum")
AGENTS = {
    "ppo": "battleship.agents.algorithms.ppo:PPO",
    "dqn": "battleship.agents.algorithms.dqn:DQN",
    "distill": "battleship.agents.algorithms.distill:Distill",
}
BUILT_IN: dict[str, Mapping[str, Any]] = {
    "network": NETWORKS,
    "obs": OBSERVATIONS,
    "reward": {},  # its presets are sets of weights
    "agent": AGENTS,
}

Choice = dict[str, Any]  # a part's `name`, beside its options
Parts = Mapping[str, Part]  # by kind


def is_own_choice(choice: Mapping[str, Any]) -> bool:
    """Whether this is a user's part."""
    return bool(reference(choice.get("name")))


def named_part(kind: str, choice: Mapping[str, Any]) -> Part:
    """The part that the user has just asked for. A file or module in its name is run."""
    if kind == "reward":
        return as_reward(choice)
    return as_part(kind, choice, BUILT_IN.get(kind, {}))


def group_defaults(kind: str, name: object) -> Choice:
    """What the kit's own file for this network or agent sets, or nothing if there is none."""
    for file in files("battleship.configs").joinpath(kind).iterdir():
        if file.name == f"{name}.yaml":
            content = yaml.safe_load(file.read_text("utf-8"))
            parents = [parent for parent in content.pop("defaults", ()) if parent != "_self_"]
            inherited = group_defaults(kind, parents[0]) if parents else {}
            return inherited | content.get(kind, content)
    return {}


def built_in_name(kind: str, given: str) -> str:
    """The bare name of a built-in class that is given as `module:NAME`; any other name as it is."""
    for name, home in BUILT_IN.get(kind, {}).items():
        if given == (home if isinstance(home, str) else name_of(home)):
            return name
    return given


def stored_parts(
    choices: Mapping[str, Choice], sources: Mapping[str, str], code: Code
) -> dict[str, Part]:
    """The parts that a stored file names. A user's part is taken from `code` alone."""
    parts, missing = {}, []
    for kind, choice in choices.items():
        if not is_own_choice(choice):
            parts[kind] = named_part(kind, choice)
        elif (target := code.find(name := str(choice["name"]), sources.get(kind))) is None:
            missing.append(name)
        else:
            options = {key: value for key, value in choice.items() if key != "name"}
            parts[kind] = Part(kind, name, target, options)
    if missing:
        raise missing_code(own_names(choices.values()) or missing)
    return parts


def own_names(choices: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names of the user's parts among these."""
    return [choice["name"] for choice in choices if is_own_choice(choice)]
