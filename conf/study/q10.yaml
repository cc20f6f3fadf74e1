defaults: [common/revisited@_here_, _self_]

question: Can a strictly streaming agent handle A, then B, then A again?
notes:
  - The memory is told the true regime, so it shows what remembering is worth and is no method for a hidden one.
arms:
  keep: []
  full reset: [adapt=reset, &all "adapt.parts=[obs_stats,td_scale,actor,critic]"]
  freeze: [adapt=freeze, *all]
  memory: [adapt=memory, adapt.on_new=recount, *all]
  auto: [adapt=auto]
measures: ["return:first", "return:back", "return:again", forgetting, bytes_held, step_microseconds]
contrasts:
  - {name: memory less keep back in A, arms: &memory {memory: 1, keep: -1}, measure: "return:back", shift: sensor_offset}
  - {name: memory less keep back in A, arms: *memory, measure: "return:back"}
  - {name: auto less keep back in A, arms: &auto {auto: 1, keep: -1}, measure: "return:back"}
  - {name: auto less keep in B, arms: *auto, measure: "return:first"}
  - {name: memory less keep in forgetting, arms: *memory, measure: forgetting}
