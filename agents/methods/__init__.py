"""The learning methods, as Stable-Baselines3 models, and their optimiser."""
