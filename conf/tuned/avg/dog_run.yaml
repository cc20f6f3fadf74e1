# @package algo
# Vasan et al. (2024)
actor_lr: 1.8e-5
critic_lr: 4.8e-5
beta1: 0
entropy_coef: 0.007
gamma: 0.97
