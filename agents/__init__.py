"""Networks, the learning methods, checkpoints and the training run. Only this needs torch."""
