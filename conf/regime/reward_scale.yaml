name: reward_scale
shift: reward_scale
size: 10  # a factor; logged returns stay in the task's own units
