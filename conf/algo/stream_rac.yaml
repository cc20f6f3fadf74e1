name: stream_rac
_target_: rlox.agents.streaming.stream_rac.StreamRAC
engine: fused        # fused (Numba kernels, MLPs) or autograd (any module, any device)
device: ${device}
hidden: [256, 256]   # widths of the hidden layers, in actor and critic alike
entropy_coef: 0.025  # divided by the number of actuators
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
actor_lr: ${oc.select:algo.presets.${algo.optimizer}.actor_lr,null}
critic_lr: ${oc.select:algo.presets.${algo.optimizer}.critic_lr,null}
actor_kappa: ${oc.select:algo.presets.${algo.optimizer}.actor_kappa,null}
critic_kappa: ${oc.select:algo.presets.${algo.optimizer}.critic_kappa,null}
actor_eta: ${oc.select:algo.presets.${algo.optimizer}.actor_eta,null}
critic_eta: ${oc.select:algo.presets.${algo.optimizer}.critic_eta,null}
presets:
  trace_max: {actor_lr: 1e-4, critic_lr: 3e-4, sparsity: 0.95, sparsity_over: agent}
  obgd: {actor_lr: 1, critic_lr: 1, actor_kappa: 3, critic_kappa: 2}
  # A tenth of Stream AC's actor_eta, at which this actor did not settle on a toy task.
  intentional: {actor_eta: 0.005, critic_eta: 0.5}
