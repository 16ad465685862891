"""The versions of the stored formats. No other file knows that an older one existed.

A reader passes what it has decoded to `upgrade`, and gets it back in today's form.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from battleship.support.errors import BattleshipError

VERSIONS = {"config": 2, "checkpoint": 1, "results": 1, "duel": 1, "placer": 1}

_ONE_PHASE = "A run has one phase, and reward=shaped pays what the critic did."
# What to write in the place of each key that a config of format 1 had.
REMOVED_KEYS = {
    "agent.critic": f"{_ONE_PHASE} Drop it; for critic=network, write reward=hits.",
    "agent.critic_phase": f"{_ONE_PHASE} Drop it; for critic_phase=null, write reward=hits.",
    "agent.luck_free": "Write reward.luck_free.",
    "agent.advantage_penalty": "It only served the occupancy head. Drop it.",
    "expected_hits": "Write reward=hits reward.luck_free=true.",
}

# A built-in class that was passed from Python was stored under its module's name.
_CLASSES = {
    "SpanBody": "span",
    "LineBody": "line",
    "LocalBody": "local",
    "ConvBody": "cnn",
    "FlatBody": "mlp",
    "WithPosterior": "belief",
}


def refuse_newer(kind: str, version: Any) -> None:
    """Refuse a file that a later release wrote."""
    if version > VERSIONS[kind]:
        raise BattleshipError(
            f"It has format {version}, newer than this version's {VERSIONS[kind]}. "
            "Upgrade battleship-rl."
        )


def upgrade(kind: str, stored: Mapping[str, Any], **context: Any) -> dict[str, Any]:
    """A copy of a stored file's content, in today's form.

    Args:
        kind: One of `VERSIONS`.
        stored: The file's JSON, or a checkpoint's metadata.
        **context: For a config, the `stage` that its run has reached. For a checkpoint, its
            `tensors`, which are changed in place.
    """
    data = copy.deepcopy(dict(stored))
    try:
        refuse_newer(kind, data.get("format_version", 1))
        if kind == "config" and is_earlier(data):
            _config_from_1(data, context.get("stage", 0))
        if kind == "checkpoint" and is_earlier(data.setdefault("config", {})):
            _checkpoint_with_config_1(data, context["tensors"])
    except (KeyError, TypeError, AttributeError) as error:
        raise BattleshipError(f"Its metadata is damaged ({error!r}).") from None
    return data


def is_earlier(config: Mapping[str, Any]) -> bool:
    """Whether this stored config is still as an earlier release wrote it."""
    return "format_version" not in config


def _name_built_in(choice: dict[str, Any]) -> None:
    module, _, title = str(choice["name"]).rpartition(":")
    if module.startswith("battleship."):
        choice["name"] = _CLASSES.get(title, title.lower().removesuffix("memory"))
    if choice["name"] in ("line", "cnn", "mlp"):
        choice.pop("heads", None)  # they took it, and did nothing with it


def _config_from_1(config: dict[str, Any], stage: int) -> None:
    """Format 1 had a critic, which could take over from the reward in a second phase.

    The run gets the settings nearest to those of the phase that it is in. What has no place now
    is kept as `earlier_recipe`, which also keeps the run apart from today's in a report.
    """
    agent, reward = config["agent"], config["reward"]
    recipe: dict[str, Any] = {"format": 1}
    for key in ("critic", "critic_phase", "luck_free", "advantage_penalty"):
        if key in agent:
            recipe[key] = agent.pop(key)
    if "name" not in reward:
        reward |= {"potential": 0.0, "luck_free": config.get("expected_hits", False)}
    config.pop("expected_hits", None)
    config |= {"earlier_recipe": recipe, "format_version": 2}

    in_second_phase = stage > len(config["curriculum"]) and recipe.get("critic_phase")
    if in_second_phase:
        phase = dict(recipe["critic_phase"])
        del phase["start"]
        agent["learning_rate"] *= phase.pop("rate_factor")
        agent |= phase | {"occupancy_weight": 0.0, "weight_decay": 0.0}
    if in_second_phase or recipe.get("critic") == "posterior":
        agent["gamma"] = 0.99
        config["reward"] = {"potential": 1.0, "luck_free": recipe.get("luck_free", True)}
        config.get("sources", {}).pop("reward", None)

    if agent.setdefault("name", "ppo") == "dqn":
        agent |= {"munchausen": 0.0, "temperature": 0.0, "huber": 1.0, "centre": "mean"}
    agent |= agent.pop("own", None) or {}
    for kind in ("agent", "network", "obs"):
        _name_built_in(config[kind])


def _checkpoint_with_config_1(metadata: dict[str, Any], tensors: dict[str, Any]) -> None:
    config, progress = metadata["config"], metadata.get("progress")
    _name_built_in(metadata["network"])
    _name_built_in(metadata["observation"])
    if config.get("max_turns"):  # a validation game that the cap stopped passed for a win
        metadata.pop("validation_turns", None)
        metadata.pop("validation_adjusted", None)
    if isinstance(progress, dict):
        _resume_state_with_config_1(metadata, tensors)
    if config:
        metadata["config"] = upgrade("config", config)


def _resume_state_with_config_1(metadata: dict[str, Any], tensors: dict[str, Any]) -> None:
    config, progress = metadata["config"], metadata["progress"]
    stages = len(config["curriculum"])
    if progress["stage"] > stages or config["agent"].get("critic") == "posterior":
        progress["stage"] = min(progress["stage"], stages)
        # The critic stood in for the value head, which is therefore stale.
        tensors["value.2.weight"].zero_()
        tensors["value.2.bias"].zero_()
    if "trial" in metadata:
        reveal = np.array([progress["visibility"], *metadata["trial"]], dtype=np.float64)
        tensors["state/wrappers/reveal"] = tensors["value.2.bias"].double().new_tensor(reveal)
    progress.pop("visibility", None)
    if config.get("frozen_map") or (config.get("maps") and progress["stage"] == stages):
        # The games shared one place in the list of maps. Now each has its own.
        shared, games = tensors["state/games/random"], len(tensors["state/games/status"])
        places = shared.numpy().view(np.uint64) + np.arange(games, dtype=np.uint64)
        tensors["state/games/random"] = shared.new_tensor(places.view(np.uint8))
