defaults: [stationary, _self_]

trunk: 500_000
phase: 100_000
shifts: [none, sensor_offset, actuator_flip, mass, reward_scale, reverse]
own_shifts:
  # A factor of 1 changes nothing. But the run forks from its trunk and the oracle fires, as at any other shift.
  none: [regime=reward_scale, regime.size=1]
measures: []

scales:
  paper: {trunk: 5_000_000, phase: 1_000_000}
  smoke: {trunk: 500, phase: 500, shifts: [none, sensor_offset]}
