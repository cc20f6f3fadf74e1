# @package algo
# Vasan et al. (2024)
actor_lr: 8.2e-5
critic_lr: 2.9e-5
beta1: 0
temperature_lr: 0.02
gamma: 1
