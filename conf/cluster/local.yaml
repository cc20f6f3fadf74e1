# @package _global_
defaults:
  - override /hydra/launcher: joblib

cluster:
  name: local
  jobs: null  # jobs at a time; null: the cores, divided by `threads`
