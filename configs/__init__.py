"""The Hydra config groups. Their schemas are the frozen dataclasses that they fill."""
