# What Hydra's launchers see of a sweep. Each job's own config is composed from train.yaml.
defaults:
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

job: null  # the job's number

hydra:
  output_subdir: null
  job:
    name: battleship
  sweep:
    subdir: .
