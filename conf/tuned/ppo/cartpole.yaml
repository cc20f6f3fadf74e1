# @package algo
# RL Baselines3 Zoo
n_envs: 8
n_steps: 32
n_epochs: 20
batch_size: 256
gamma: 0.98
gae_lambda: 0.8
learning_rate: 1.0e-3
anneal: [learning_rate, clip_range]
clip_value_loss: false
vf_coef: 0.5
obs_norm: false
reward_norm: false
