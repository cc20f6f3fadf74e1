name: actuator_gain
shift: actuator_gain
size: 0.5  # a factor
