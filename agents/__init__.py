"""Networks, the learning methods, checkpoints and the training run. Only this needs torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from battleship.agents.distill import Distill
    from battleship.agents.dqn import DQN
    from battleship.agents.ecosystem import FeaturesExtractor, export_policy
    from battleship.agents.method import Batch, Setup
    from battleship.agents.network import Outputs
    from battleship.agents.ppo import PPO

__all__ = [
    "DQN",
    "PPO",
    "Batch",
    "Distill",
    "FeaturesExtractor",
    "Outputs",
    "Setup",
    "export_policy",
]

_HOMES = {"PPO": "ppo", "DQN": "dqn", "Distill": "distill", "Outputs": "network"}
_HOMES |= {"Batch": "method", "Setup": "method"}


def __getattr__(name: str) -> Any:
    """Load torch only when one of these names is used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'ecosystem')}"), name)
