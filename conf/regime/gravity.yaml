defaults: [stationary, _self_]

name: gravity
pattern: AB
size: 2  # a factor
