# @package hydra
# In place of Hydra's outputs/ and multirun/. Where you set one of these, it stands for out=.
run:
  dir: ""
sweep:
  dir: ""
  subdir: ""
# Hydra fills these in only when it runs a job itself.
job:
  num: 0
runtime:
  output_dir: ${hydra.run.dir}
