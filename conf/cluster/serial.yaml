# @package _global_
defaults:
  - override /hydra/launcher: basic

cluster:
  name: serial
