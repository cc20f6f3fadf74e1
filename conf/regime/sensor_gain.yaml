name: sensor_gain
shift: sensor_gain
size: 3  # a factor
