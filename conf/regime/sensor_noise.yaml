name: sensor_noise
shift: sensor_noise
size: 0.5  # in each entry's standard deviations under a random policy
