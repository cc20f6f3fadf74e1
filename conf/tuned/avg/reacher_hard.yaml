# @package algo
# Vasan et al. (2024)
actor_lr: 3e-6
critic_lr: 4.9e-3
beta1: 0
entropy_coef: 0.05
gamma: 0.97
