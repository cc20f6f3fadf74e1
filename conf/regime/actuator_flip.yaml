defaults: [stationary, _self_]

name: actuator_flip
pattern: AB
size: 2  # how many are reversed, from the first, unless targets names them
