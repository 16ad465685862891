"""A run's four parts: built in, named by the user now, or stored and then supplied with `code=`."""

from collections.abc import Iterable, Mapping
from typing import Any

from battleship.envs.planes import OBSERVATIONS
from battleship.envs.rewards import as_reward
from battleship.support.code import Code, missing_code
from battleship.support.parts import Part, as_part, is_own, source_hash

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
AGENTS = {
    "ppo": "battleship.agents.methods.ppo:PPO",
    "dqn": "battleship.agents.methods.dqn:DQN",
    "distill": "battleship.agents.methods.distill:Distill",
}
BUILT_IN: dict[str, Mapping[str, Any]] = {
    "network": NETWORKS,
    "obs": OBSERVATIONS,
    "reward": {},  # its presets are sets of weights
    "agent": AGENTS,
}
# A class that was passed as an object is stored under its module's name, and these have moved.
MOVED = {
    f"battleship.agents.{'bodies' if name in NETWORKS else name}:{home.partition(':')[2]}": name
    for name, home in (NETWORKS | AGENTS).items()
}

Choice = dict[str, Any]  # a part's `name`, beside its options
Parts = Mapping[str, Part]  # by kind


def is_own_choice(choice: Mapping[str, Any]) -> bool:
    """Whether this is a user's part."""
    return isinstance(name := choice.get("name"), str) and is_own(name) and name not in MOVED


def named_part(kind: str, choice: Mapping[str, Any]) -> Part:
    """The part that the user has just asked for. A file or module in its name is run."""
    if kind == "reward":
        return as_reward(choice)
    if isinstance(name := choice.get("name"), str):
        choice = {**choice, "name": MOVED.get(name, name)}
    if kind == "network" and choice.get("name") in ("line", "cnn", "mlp"):
        choice = {key: value for key, value in choice.items() if key != "heads"}  # format 1 has it
    return as_part(kind, choice, BUILT_IN.get(kind, {}))


def stored_parts(
    choices: Mapping[str, Choice], sources: Mapping[str, str], code: Code
) -> tuple[dict[str, Part], list[str]]:
    """The parts that a stored file names, with a warning for each whose source has changed.

    A user's part is taken from `code` alone.
    """
    parts, warnings, missing = {}, [], []
    for kind, choice in choices.items():
        if not is_own_choice(choice) and not str(choice.get("name")).endswith(".py"):
            parts[kind] = named_part(kind, choice)
        elif (target := code.find(name := str(choice["name"]), sources.get(kind))) is None:
            missing.append(name)
        else:
            options = {key: value for key, value in choice.items() if key != "name"}
            parts[kind] = Part(kind, name, target, options)
            if source_hash(target) != sources.get(kind):
                warnings.append(f"The source of {kind}={name} has changed since it was trained.")
    if missing:
        raise missing_code(own_names(choices.values()) or missing)
    return parts, warnings


def own_names(choices: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names of the user's parts among these."""
    return [choice["name"] for choice in choices if is_own_choice(choice)]
