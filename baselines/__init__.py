"""The players that don't learn. Each is a class `X(rules, seed)`, imported when it is asked for."""

from typing import Any

# name: (module, class, keywords)
BUILT_IN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "scan": ("scan", "Scan", {}),
    "random": ("random_fire", "RandomFire", {}),
    "hunt_target": ("hunt_target", "HuntTarget", {}),
    "parity": ("parity", "Parity", {}),
    "natural": ("natural", "Natural", {}),
    "density": ("density", "Density", {}),
    "posterior": ("posterior", "Posterior", {}),
    "champion-fast": ("champion", "Champion", {"search": False}),
    "champion": ("champion", "Champion", {}),
    "robust": ("robust", "Robust", {}),
    "adaptive": ("adaptive", "Adaptive", {}),
}
TAKE_A_PRIOR = ("posterior", "champion-fast", "champion")  # as `placer=`, or as NAME@PLACER
