# Search for good settings with Optuna.
#
# It trains with settings drawn from a search space, stops the runs that fall behind, and names the
# best. Every key of train is taken too. Repeat the command to go on, or to add trials. It needs the
# tune extra.
#
# Examples:
#   battleship tune space=examples/space.yaml out=tuning trials=30 steps=100000

# A YAML file with a line for each key to tune: a list of choices, as in `obs: [deduced, ships]`, or a
# range, as in `agent.learning_rate: {low: 0.002, high: 0.05, log: true}`.
space: null
out: null   # the folder for the study, trials.csv and each trial's run
trials: 20  # in all, with those of earlier commands
