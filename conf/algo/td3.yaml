# CleanRL's settings for continuous control. Noise is in units of half the action box's width.
name: td3
_target_: rlox.agents.batch.td3.TD3

actor_lr: 3.0e-4  # of Adam
critic_lr: 3.0e-4  # of Adam
gamma: 0.99  # discount
tau: 0.005  # share of the way that the targets move per step of the actor
policy_delay: 2  # steps of the critics per step of the actor
exploration_noise: 0.1  # standard deviation of the noise on actions taken
target_noise: 0.2  # standard deviation of the noise on the target's action
target_noise_clip: 0.5  # the largest size of that noise
buffer_size: 1000000  # transitions kept for replay
batch_size: 256  # transitions per update
learning_starts: 25000  # steps of uniformly random actions before the first update
hidden: [256, 256]  # ReLU layers of the actor and of each critic
n_envs: 1  # environments stepped together; there is always one update per transition
device: ${device}
