# CleanRL's settings for continuous control.
name: sac
_target_: rlox.agents.batch.sac.SAC

actor_lr: 3.0e-4  # of Adam
critic_lr: 1.0e-3  # of Adam
alpha: 1.0  # the temperature at the start
alpha_lr: 1.0e-3  # of Adam, on the temperature's logarithm; 0 keeps it fixed
gamma: 0.99  # discount
tau: 0.005  # share of the way that the target critics move per update
buffer_size: 1000000  # transitions kept for replay
batch_size: 256  # transitions per update
learning_starts: 5000  # steps of uniformly random actions before the first update
hidden: [256, 256]  # ReLU layers of the actor and of each critic
n_envs: 1  # environments stepped together; there is always one update per transition
device: ${device}
