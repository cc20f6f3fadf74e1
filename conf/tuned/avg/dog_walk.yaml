# @package algo
# Vasan et al. (2024)
actor_lr: 6e-6
critic_lr: 8e-5
beta1: 0
entropy_coef: 0.009
gamma: 0.95
