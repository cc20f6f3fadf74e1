defaults: [auto, _self_]

envs: [pendulum]
trunk: 100_000
shifts: [none, sensor_offset, sensor_gain, actuator_flip, reward_scale, mass]
own_shifts:
  actuator_flip: [regime=actuator_flip, regime.size=1]
  mass: [regime=mass, "regime.targets=[m]"]

scales:
  paper: {envs: [pendulum]}
  smoke: {envs: [pendulum]}
