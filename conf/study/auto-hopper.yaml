defaults: [auto, _self_]

envs: [hopper]
trunk: 300_000
shifts: [none, sensor_offset, actuator_flip, reward_scale, mass, reverse]

scales:
  paper: {envs: [hopper]}
  smoke: {envs: [hopper]}
