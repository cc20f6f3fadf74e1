name: sensor_offset
shift: sensor_offset
size: 2  # in each entry's standard deviations under a random policy
