defaults: [stationary, _self_]

name: sensor_noise
pattern: AB
size: 0.5  # in each entry's standard deviations under a random policy
