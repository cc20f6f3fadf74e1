name: a2c
_target_: rlox.agents.batch.a2c.A2C

learning_rate: 7.0e-4  # of RMSprop
n_steps: 5  # steps of each environment per update
gamma: 0.99  # discount
gae_lambda: 1.0  # 1 gives n-step returns, 0 one-step TD
vf_coef: 0.5  # weight of the value's mean squared error
ent_coef: 0.01  # weight of the entropy bonus
max_grad_norm: 0.5  # a longer gradient is scaled down to this
normalize_advantages: false  # standardise the advantages of each rollout
n_envs: 8  # environments stepped together
hidden: 64  # width of the trunk's two tanh layers; images use the Atari network instead
rmsprop_tf_like: null  # eps inside the root and an average that starts at 1; null: on images only
scale_value_head: true  # size the value's initial weights by the first rollout's rewards; not on images
device: ${device}
