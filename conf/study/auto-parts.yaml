defaults: [common/revisited@_here_, _self_]

question: What is each part of adapt=auto worth?
notes:
  - Each part is switched off under the shifts that it is meant for.
shifts: [sensor_offset, actuator_flip, reward_scale, mass, reverse]
arms:
  auto: [adapt=auto]
  no sensors: [adapt=auto, adapt.sensors=false]
  no actuators: [adapt=auto, adapt.actuators=false]
  no reward: [adapt=auto, adapt.reward=false]
  no rollback: [adapt=auto, adapt.rollback=false]
  no memory: [adapt=auto, adapt.capacity=0]
  no restart: [adapt=auto, adapt.restart=false]
  no short horizon: [adapt=auto, adapt.short_horizon_steps=0]
only_on:
  no sensors: [sensor_offset]
  no actuators: [actuator_flip]
  no reward: [reward_scale]
  no rollback: [sensor_offset]
  no memory: [mass, reverse]
  no restart: [reverse]
  no short horizon: [reverse]
measures: ["return:first", "return:back", "return:again"]
contrasts:
  - {name: worth of undoing the sensors, arms: {auto: 1, no sensors: -1}, measure: &first "return:first", shift: sensor_offset}
  - {name: worth of undoing the actuators, arms: {auto: 1, no actuators: -1}, measure: *first}
  - {name: worth of undoing the reward, arms: {auto: 1, no reward: -1}, measure: *first}
  - {name: worth of the rollback, arms: {auto: 1, no rollback: -1}, measure: *first}
  - {name: worth of the memory back in A, arms: {auto: 1, no memory: -1}, measure: "return:back"}
  - {name: worth of the restart, arms: {auto: 1, no restart: -1}, measure: *first}
  - {name: worth of the short horizon, arms: {auto: 1, no short horizon: -1}, measure: *first}

scales:
  smoke: {shifts: [sensor_offset]}
