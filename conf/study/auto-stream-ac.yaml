defaults: [common/revisited@_here_, _self_]

question: Does adapt=auto carry over to Stream AC?
seeds: 5
trunk: 200_000
overrides: [algo=stream_ac]
arms:
  keep: []
  auto: [adapt=auto]
measures: ["return:first", "return:back", "return:again", false_alarms]
contrasts:
  - {name: auto less keep in B, arms: &gain {auto: 1, keep: -1}, measure: "return:first", shift: sensor_offset}
  - {name: auto less keep in B, arms: *gain, measure: "return:first"}
  - {name: auto less keep back in A, arms: *gain, measure: "return:back"}
