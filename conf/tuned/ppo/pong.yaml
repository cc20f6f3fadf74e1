# @package algo
# RL Baselines3 Zoo, for Atari
n_envs: 8
n_steps: 128
n_epochs: 4
batch_size: 256
learning_rate: 2.5e-4
clip_range: 0.1
anneal: [learning_rate, clip_range]
clip_value_loss: false
vf_coef: 0.5
ent_coef: 0.01
reward_norm: false
