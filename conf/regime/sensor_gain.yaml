name: sensor_gain
size: 3  # a factor
