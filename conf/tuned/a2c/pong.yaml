# @package algo
# The usual number on Atari
n_envs: 16
