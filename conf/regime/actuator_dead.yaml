defaults: [stationary, _self_]

name: actuator_dead
pattern: AB
size: 1  # how many are dead, from the first, unless targets names them
