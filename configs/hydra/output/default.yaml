# @package hydra
# In place of Hydra's outputs/ and multirun/. Where you set one of these, it stands for out=.
run:
  dir: ""
sweep:
  dir: ""
  subdir: ""
