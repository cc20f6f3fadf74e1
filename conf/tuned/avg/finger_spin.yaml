# @package algo
# Vasan et al. (2024)
actor_lr: 3.8e-4
critic_lr: 8.7e-5
beta1: 0.9
entropy_coef: 0.006
gamma: 0.95
