defaults: [stationary, _self_]

name: actuator_gain
pattern: AB
size: 0.5  # a factor
