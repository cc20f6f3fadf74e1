defaults: [auto, _self_]

envs: [hopper]
trunk: 300_000
# They would add a third to its cost.
natives: false
shifts: [none, sensor_offset, actuator_flip, reward_scale, mass, reverse]

scales:
  paper: {envs: [hopper], natives: true}
  smoke: {envs: [hopper]}
