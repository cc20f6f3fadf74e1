# CleanRL's settings for continuous control.
name: ppo
_target_: rlox.agents.batch.ppo.PPO

learning_rate: 3.0e-4  # of Adam
n_envs: 1  # environments stepped together
n_steps: 2048  # steps of each environment per rollout
n_epochs: 10  # passes over each rollout
batch_size: 64  # transitions per gradient step; a pass ends with what is left over
gamma: 0.99  # discount
gae_lambda: 0.95  # 1 gives n-step returns, 0 one-step TD
clip_range: 0.2  # how far the probability ratio may leave 1 before it stops counting
clip_value_loss: true  # treat the value's change in the same way, with the same range
vf_coef: 0.25  # weight of the value's mean squared error; CleanRL's 0.5 weighs half of that error
ent_coef: 0.0  # weight of the entropy bonus
max_grad_norm: 0.5  # a longer gradient is scaled down to this
normalize_advantages: true  # standardise the advantages of each minibatch
obs_norm: null  # standardise observations by running statistics; null: unless they are images
reward_norm: true  # divide rewards by the running spread of their discounted sum
anneal: [learning_rate]  # which of learning_rate and clip_range fall linearly to 0
schedule_steps: null  # the step at which they reach 0 and start again; null: the `steps` of the first launch
hidden: 64  # width of the actor's and the critic's two tanh layers; images use the Atari network instead
device: ${device}
