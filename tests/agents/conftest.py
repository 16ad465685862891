from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from battleship.agents.algorithms.base import with_settings
from battleship.agents.algorithms.optimiser import Optimiser
from battleship.agents.training import build
from battleship.experiments.run_spec import spec_from_overrides

TINY = "env.width=5 env.height=5 env.fleet=[3,2] steps=1024 validation.games=20 validation.times=1"


@pytest.fixture(scope="session")
def tiny():
    """The overrides of a run that takes a second."""
    return [*TINY.split(), "validation.adjust=false", "threads=1", "agent.envs=32"]


@pytest.fixture(scope="session")
def configure(tiny):
    """The spec of a tiny run."""

    def configure(*overrides, **paths):
        return spec_from_overrides([*tiny, *overrides, *(f"{k}={v}" for k, v in paths.items())])

    return configure


@pytest.fixture(scope="session")
def assemble(configure):
    """The pieces of a tiny run, untrained."""

    def assemble(*overrides):
        spec = configure(*overrides)
        config, parts = spec.config, spec.parts
        settings, stage = with_settings(parts["agent"])[1], build.plan_stages(config)[0]
        network = build.make_network(config, parts, settings)
        (env,) = build.make_envs(config, parts, settings, stage, None, ExitStack())
        model = build.make_model(parts, env, Optimiser(network, settings, config.steps))
        return SimpleNamespace(model=model, env=env, network=network, rules=config.env)

    return assemble
