defaults: [stationary, _self_]

name: friction
pattern: AB
size: 3  # a factor
