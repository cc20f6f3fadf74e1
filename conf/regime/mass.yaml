defaults: [stationary, _self_]

name: mass
pattern: AB
size: 2  # a factor, on mass and inertia
