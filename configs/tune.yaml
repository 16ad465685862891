# Every other key of the command goes to train.yaml.
space: null  # a YAML file
out: null
trials: 20
