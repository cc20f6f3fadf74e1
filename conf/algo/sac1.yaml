name: sac1
_target_: rlox.agents.streaming.sac1.SAC1
engine: fused        # fused (Numba kernels, MLPs) or autograd (any module, any device)
device: ${device}
hidden: [256, 256]   # widths of the hidden layers, in actor and critics alike
# These five are for tasks without published settings, from a small trial. conf/tuned/sac1 has the others.
actor_lr: 3e-4
critic_lr: 3e-3
beta1: 0             # Adam's first-moment decay
temperature_lr: 3e-4
gamma: 0.99
initial_temperature: 0.1
tau: 0.005           # the share of the way to its critic that a target moves on each step
obs_norm: true       # standardise observations by their running mean and variance
pnorm: true          # divide the last hidden vector by its norm
td_scaling: true     # divide the TD error by a running estimate of its scale
