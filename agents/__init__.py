"""Networks, the learning methods, checkpoints and the training run. Only this needs torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from battleship.agents.export import FeaturesExtractor, export_policy
    from battleship.agents.methods.base import Batch, Setup
    from battleship.agents.methods.distill import Distill
    from battleship.agents.methods.dqn import DQN
    from battleship.agents.methods.ppo import PPO
    from battleship.agents.networks.network import Outputs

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

_HOMES = {
    "DQN": "methods.dqn",
    "PPO": "methods.ppo",
    "Batch": "methods.base",
    "Distill": "methods.distill",
    "FeaturesExtractor": "export",
    "Outputs": "networks.network",
    "Setup": "methods.base",
    "export_policy": "export",
}


def __getattr__(name: str) -> Any:
    """Load torch only when one of these names is used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
