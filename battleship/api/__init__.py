"""What the commands do, as functions: training, scoring, sweeps and tuning."""
