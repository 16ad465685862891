"""Settling a run's config: the defaults that follow from other choices, and keys with no effect."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from battleship.agents.config import CurriculumStage, TrainConfig
from battleship.agents.parts import MEMORIES, group_defaults, is_own_choice, named_part
from battleship.compose.composing import PLAIN, Composed, Lookup, compose
from battleship.compose.hydra_session import CONDITIONS
from battleship.compose.overrides import Overrides
from battleship.envs.rewards import TERMS, why_no_value
from battleship.game.benchmark_returns import allows_a_mask
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, UnknownKey
from battleship.support.importing import reference
from battleship.support.parts import Part
from battleship.support.schema import flatten, parse

Objects = Mapping[str, Any]  # the classes and functions that Python passed, by key
VECTORS = ({"name": "last"}, {"name": "last-xy"})  # observations that show no board


def named_by_target(choice: Any) -> Any:
    """Hydra's `_target_: package.module.Name` is our `name: package.module:Name`."""
    if not isinstance(choice, dict) or "_target_" not in choice:
        return choice
    options = {key: value for key, value in choice.items() if key not in ("_target_", "_partial_")}
    target = str(choice["_target_"])
    if not reference(target):
        module, _, title = target.rpartition(".")
        target = f"{module}:{title}"
    return options | {"name": target}


def find_part(kind: str, choice: Mapping[str, Any], objects: Objects) -> Part:
    """The part that Python passed, or else the one that the choice names."""
    if kind not in objects:
        return named_part(kind, choice)
    options = {key: value for key, value in choice.items() if key != "name"}
    return Part(kind, choice["name"], objects[kind], options)


def _is_own_memory(choice: Mapping[str, Any], rules: Rules, objects: Objects) -> bool:
    if not is_own_choice(choice):
        return False
    from battleship.agents.networks.network import has_memory, make_body

    part = find_part("network", choice, objects)
    if inspect.isfunction(part.target):  # it shows what it is only by its result
        with suppress(BattleshipError):
            return has_memory(type(make_body(part, (1, rules.height, rules.width), rules)))
    return has_memory(part.target)


def _algorithm_under(choice: Any, objects: Objects) -> str | None:
    """The file in configs/agent that a user's subclass starts from."""
    if not (isinstance(choice, dict) and is_own_choice(choice)):
        return None
    return getattr(find_part("agent", choice, objects).target, "defaults", None)


def _found_out(composed: Composed, objects: Objects) -> Lookup:
    """The lookup, with all that this config shows about its run."""
    data = composed.data()
    reward, network = (named_by_target(data.get(kind)) for kind in ("reward", "network"))
    if not (isinstance(reward, dict) and isinstance(network, dict)):
        return composed.lookup  # parsing the config will say what is wrong
    terms = {} if "name" in reward else reward
    env = parse(Rules, data.get("env"), "env")
    games = [env, *parse(tuple[Rules, ...], data.get("more_envs", ()), "more_envs")]
    stages = parse(tuple[CurriculumStage, ...], data.get("curriculum", ()), "curriculum")
    games += [stage.rules(env) for stage in stages]
    holds = {
        "no_value": terms.get("potential") and any(map(why_no_value, games)),
        "other_odds": any(data.get(key) for key in ("maps", "frozen_map", "self_play", "reveal"))
        or any(data.get("placer") not in (None, rules.placement) for rules in games),
        "luck": not terms.get("luck_free"),
        "no_potential": not terms.get("potential"),
        "no_mask": not allows_a_mask(env) and data.get("obs") in VECTORS,
        "memory": network.get("name") in MEMORIES or _is_own_memory(network, env, objects),
    }
    return replace(
        composed.lookup,
        conditions=composed.lookup.conditions | {name for name in holds if holds[name]},
        algorithm=_algorithm_under(named_by_target(data.get("agent")), objects),
    )


def compose_run(
    overrides: Overrides,
    lookup: Lookup = PLAIN,
    values: Mapping[str, Any] | None = None,
    objects: Objects | None = None,
) -> Composed:
    """Compose `train`, and again with what that shows, until nothing more follows."""
    while True:
        composed = compose("train", overrides, lookup, values)
        lookup = _found_out(composed, objects or {})
        if lookup == composed.lookup:
            _follow_init(composed)
            return composed


def _follow_init(composed: Composed) -> None:
    """A checkpoint to start from sets the keys that its weights need, unless the user has."""
    if not isinstance(init := composed.get("init"), str):
        return
    from battleship.agents.storage.checkpoint import load_checkpoint

    spec, needs = load_checkpoint(init).spec, dict[str, Any]()
    usual = dict(flatten(group_defaults("network", spec.network["name"]), "network."))
    if spec.network["name"] == composed.get("network.name"):
        # Layers at the end can be added to a network, but not between it and its `local` one.
        options = {"near": 0} | spec.network if spec.network.get("local") else spec.network
        needs |= flatten(options, "network.")
    if spec.head != "policy" and composed.get("agent.centre"):  # its Q values must mean the same
        usual |= flatten(group_defaults("agent", "dqn"), "agent.")
        needs["agent.dueling"] = spec.head != "q"
        needs["agent.centre"] = "mean" if spec.head == "dueling" else "best"
        if spec.occupancy_gain:
            needs |= {"agent.occupancy_weight": 100, "agent.occupancy_gain": spec.occupancy_gain}
    for key, value in needs.items():
        by_hand = key in composed.typed or key in composed.session.written
        if not by_hand and composed.get(key) == usual.get(key, value) != value:
            composed.set(key, value)
            composed.session.followed[key] = ("init", value)


def what_followed(composed: Composed) -> list[str]:
    """A line for each condition that has changed some defaults."""
    data, changed = dict(flatten(composed.data())), dict[str, list[str]]()
    for key, (condition, value) in composed.session.followed.items():
        if key not in composed.typed and data.get(key) == value:
            changed.setdefault(condition, []).append(f"{key}={str(value).lower()}")
    causes = CONDITIONS | {"init": "it starts from a checkpoint"}
    return [f"As {causes[name]}: {' '.join(words)}" for name, words in changed.items()]


def _idle_terms(config: TrainConfig) -> dict[str, str]:
    """The keys of the built-in reward that have no effect, each with what it would need."""
    reward, idle = config.reward, {}
    if not reward["proximal"]:
        idle["near"] = "reward.proximal other than 0"
    if not reward["win"]:
        idle["win_per_turn"] = "reward.win other than 0"
    if not reward["turn"]:
        idle["turn_on_repeat"] = "reward.turn other than 0"
    if config.mask:
        idle |= dict.fromkeys(("repeat", "turn_on_repeat"), "mask=false, or no shot is a repeat")
    if all(rules.sinks == "silent" for rules in config.envs):
        idle["sink"] = "rules that announce a sink"
    paid = [term for term in TERMS if reward[term]]
    if len(paid) == 1 and paid != ["win"] and abs(reward[paid[0]]) != 1:
        idle[paid[0]] = "a second term, since the reward is scaled to a largest weight of 1"
    if not any(reward[term] for term in ("hit", "sink", "win", "potential")):
        idle["luck_free"] = "a term that depends on a shot's result"
    return idle


def refuse_idle_keys(composed: Composed, config: TrainConfig, parts: Mapping[str, Part]) -> None:
    """Refuse a key that the user has set, if the run would be the same without it."""
    from battleship.agents.algorithms.base import with_settings

    idle = dict(flatten(with_settings(parts["agent"])[1].idle_keys(), "agent."))
    if "name" not in config.reward:
        idle |= flatten(_idle_terms(config), "reward.")
    if config.actions == "xy":
        idle["agent.occupancy_gain"] = "one action for each cell"
    written = composed.session.written
    if in_files := idle.keys() & written.keys():  # a file may well spell out every default
        usual = dict(flatten(compose("train", (), composed.ours_alone).data()))
        in_files = {key for key in in_files if written[key] != usual.get(key, written[key])}
    for key, need in idle.items():
        if key in composed.typed or key in in_files:
            raise UnknownKey(f"{key} would have no effect: it needs {need}.", key)


def refuse_what_cannot_hold(config: TrainConfig) -> None:
    """Refuse a term that `shaped` would have dropped, and that the user has set all the same."""
    if "name" in config.reward:
        return
    if config.reward["luck_free"] and (keys := config.keys_for_other_odds):
        raise BattleshipError(
            f"reward.luck_free pays by the rules' own odds, which don't hold with {keys[0]}. "
            "Leave out one of the two."
        )
    for rules in (*config.envs, *config.curriculum_rules()) if config.reward["potential"] else ():
        if reason := why_no_value(rules):
            raise BattleshipError(
                f"These rules have no value, so leave out reward.potential. {reason}"
            )
