"""Training runs, alone and in numbers: sweeps, tuning and reports."""
