defaults: [stationary, _self_]

name: sensor_offset
pattern: AB
size: 2  # in each entry's standard deviations under a random policy
