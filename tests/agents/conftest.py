from types import SimpleNamespace

import pytest

from battleship.agents.training.build import Assembly
from battleship.api.run_spec import order_from_overrides

TINY = "env.width=5 env.height=5 env.fleet=[3,2] steps=1024 validation.games=20 validation.times=1"


@pytest.fixture(scope="session")
def tiny():
    """The overrides of a run that takes a second."""
    return [*TINY.split(), "validation.adjust=false", "threads=1", "agent.envs=32"]


@pytest.fixture(scope="session")
def configure(tiny):
    """The order for a tiny run."""

    def configure(*overrides, **paths):
        return order_from_overrides([*tiny, *overrides, *(f"{k}={v}" for k, v in paths.items())])

    return configure


@pytest.fixture(scope="session")
def assemble(configure):
    """The pieces of a tiny run, untrained."""

    def assemble(*overrides):
        order = configure(*overrides)
        assembly = Assembly(order.config, order.parts)
        optimiser, env = assembly.optimiser(), assembly.env(0)
        model = assembly.model(env, optimiser)
        return SimpleNamespace(
            model=model, env=env, network=optimiser.network, rules=env.engine.rules
        )

    return assemble
