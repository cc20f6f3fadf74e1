# @package algo
# Vasan et al. (2024)
actor_lr: 2.2e-5
critic_lr: 3.9e-4
beta1: 0.9
entropy_coef: 0.8
gamma: 0.97
