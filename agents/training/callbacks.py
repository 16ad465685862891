from battleship.agents.training.run import Run as Chores
from battleship.agents.training.run import Stopped, Watcher

__all__ = ["Chores", "Stopped", "Watcher"]
