defaults: [stationary, _self_]

name: sensor_gain
pattern: AB
size: 3  # a factor
