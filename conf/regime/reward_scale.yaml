defaults: [stationary, _self_]

name: reward_scale
pattern: AB
size: 10  # a factor; logged returns stay in the task's own units
