# @package algo
# Vasan et al. (2024)
actor_lr: 1.1e-5
critic_lr: 7.7e-5
beta1: 0
entropy_coef: 0.3
gamma: 0.99
