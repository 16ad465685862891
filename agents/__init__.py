"""Networks, the learning algorithms, checkpoints and the training run. Only this needs torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from battleship.agents.algorithms.base import Batch, Setup
    from battleship.agents.algorithms.distill import Distill
    from battleship.agents.algorithms.dqn import DQN
    from battleship.agents.algorithms.on_policy import OnPolicy
    from battleship.agents.algorithms.policy import BoardPolicy
    from battleship.agents.algorithms.ppo import PPO
    from battleship.agents.models import export_policy
    from battleship.agents.networks.network import Outputs
    from battleship.agents.networks.standalone import FeaturesExtractor, make_network

__all__ = [
    "DQN",
    "PPO",
    "Batch",
    "BoardPolicy",
    "Distill",
    "FeaturesExtractor",
    "OnPolicy",
    "Outputs",
    "Setup",
    "export_policy",
    "make_network",
]

_HOMES = {
    "DQN": "algorithms.dqn",
    "PPO": "algorithms.ppo",
    "Batch": "algorithms.base",
    "BoardPolicy": "algorithms.policy",
    "Distill": "algorithms.distill",
    "FeaturesExtractor": "networks.standalone",
    "OnPolicy": "algorithms.on_policy",
    "Outputs": "networks.network",
    "Setup": "algorithms.base",
    "export_policy": "models",
    "make_network": "networks.standalone",
}


def __getattr__(name: str) -> Any:
    """Load torch only when one of these names is used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
