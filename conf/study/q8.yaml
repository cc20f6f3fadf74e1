defaults: [common/shifted@_here_, _self_]

question: Does resetting the observation statistics at a known change help?
arms:
  keep: []
  reset: [adapt=reset]
  recount: [adapt=recount]
  swap: [adapt=swap, "adapt.duration=${study.values.gather}"]
  compensated swap: [adapt=swap, "adapt.duration=${study.values.gather}", adapt.compensate=true]
values: {gather: 2000}
references: true
main_seeds: 20
main_envs: [hopper]
contrasts:
  - {name: reset less keep, arms: {reset: 1, keep: -1}, shift: sensor_offset}
  - {name: the jolt to the policy, arms: {swap: 1, compensated swap: -1}}

scales:
  smoke: {values: {gather: 100}, shifts: [none, sensor_offset, mass]}
