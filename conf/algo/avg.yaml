name: avg
_target_: rlox.agents.streaming.avg.AVG
engine: fused        # fused (Numba kernels, MLPs) or autograd (any module, any device)
device: ${device}
hidden: [256, 256]   # widths of the hidden layers, in actor and critic alike
# These five are for tasks without published settings, by outputs/tables/avg-defaults. conf/tuned/avg has the others.
actor_lr: 3e-4
critic_lr: 3e-3
beta1: 0             # Adam's first-moment decay
entropy_coef: 0.07
gamma: 0.95
estimator: reparameterised  # of the actor's gradient; likelihood uses the score function, with the same critic
obs_norm: true       # standardise observations by their running mean and variance
pnorm: true          # divide the last hidden vector by its norm
td_scaling: true     # divide the TD error by a running estimate of its scale
