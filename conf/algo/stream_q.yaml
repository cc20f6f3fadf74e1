name: stream_q
_target_: rlox.agents.streaming.stream_q.StreamQ
engine: fused        # fused (Numba kernels, MLPs) or autograd (any module, any device)
device: ${device}
hidden: [128, 128]   # widths of the hidden layers
epsilon_start: 1
epsilon_end: 0.01
exploration_fraction: 0.2  # the share of schedule_steps over which epsilon falls
schedule_steps: null # null: the steps of the first launch
gamma: 0.99
trace_decay: 0.8     # lambda
obs_norm: true       # standardise observations by their running mean and variance
layer_norm: true     # normalise each hidden layer before its activation
reward_scaling: true # divide rewards by the spread of their discounted sum
optimizer: trace_max # or obgd, or intentional
# The share of weights that start at zero, and whether that holds over the whole agent or in each layer.
sparsity: ${oc.select:algo.presets.${algo.optimizer}.sparsity,0.9}
sparsity_over: ${oc.select:algo.presets.${algo.optimizer}.sparsity_over,layer}
# Each optimiser takes those of the following that its preset has, and refuses the rest.
critic_lr: ${oc.select:algo.presets.${algo.optimizer}.critic_lr,null}
critic_kappa: ${oc.select:algo.presets.${algo.optimizer}.critic_kappa,null}
critic_eta: ${oc.select:algo.presets.${algo.optimizer}.critic_eta,null}
presets:
  trace_max: {critic_lr: 3e-4, sparsity: 0.95, sparsity_over: agent}
  obgd: {critic_lr: 1, critic_kappa: 2}
  intentional: {critic_eta: 0.5}
