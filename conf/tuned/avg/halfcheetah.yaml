# @package algo
# Vasan et al. (2024)
actor_lr: 6.3e-3
critic_lr: 8.7e-3
beta1: 0
entropy_coef: 0.07
gamma: 0.99
