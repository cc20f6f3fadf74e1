# @package algo
# RL Baselines3 Zoo
actor_lr: 1.0e-3
learning_starts: 100
