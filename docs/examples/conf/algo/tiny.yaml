name: tiny
_target_: my_lab.TinyActorCritic
lr: 1e-4
std: 0.5
