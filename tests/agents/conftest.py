import pytest

from battleship.agents.config import TrainConfig
from battleship.cli.config import compose_data
from battleship.support.schema import parse

TINY = "env.width=5 env.height=5 env.fleet=[3,2] steps=1024 validation.games=20 validation.times=1"


@pytest.fixture(scope="session")
def tiny():
    """The overrides of a run that takes a second."""
    return [*TINY.split(), "threads=1", "agent.envs=32"]


@pytest.fixture(scope="session")
def configure(tiny):
    def configure(*overrides, **paths):
        data = compose_data("train", [*tiny, *overrides])
        return parse(TrainConfig, data | {key: str(path) for key, path in paths.items()})

    return configure
