# @package algo
# The task is learned in fewer steps than the default warm-up takes. The step sizes are the TD3 paper's.
actor_lr: 1.0e-3
critic_lr: 1.0e-3
learning_starts: 1000
