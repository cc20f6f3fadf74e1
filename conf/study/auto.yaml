defaults: [common/revisited@_here_, _self_]

question: How well does adapt=auto meet a change, and come back from it?
notes:
  - The ema has a half-life of 7,000 steps. It stands for the best single fixed response.
shifts: [none, sensor_offset, sensor_gain, actuator_flip, reward_scale, mass, reverse]
arms:
  keep: []
  auto: [adapt=auto]
  freeze at the alarm: [adapt=freeze, "adapt.parts=[obs_stats,td_scale,actor,critic]", adapt.trigger=detector]
  ema by oracle: [adapt=ema, adapt.half_life=7000]
only_on:
  freeze at the alarm: [mass, reverse]
  ema by oracle: [mass, reverse]
first_phase_only: [freeze at the alarm, ema by oracle]
references: true
measures: ["return:back", "return:again", steps_to_regain_a, steps_to_regain_b, delay, false_alarms]
contrasts:
  - {name: auto less keep, arms: {auto: 1, keep: -1}, measure: &first "return:first", shift: sensor_offset}
  - {name: auto less freezing, arms: {auto: 1, freeze at the alarm: -1}, measure: *first}
  - {name: auto less ema, arms: {auto: 1, ema by oracle: -1}, measure: *first}
