defaults: [common/shifted@_here_, _self_]

question: What happens to the running observation statistics after a shift?
notes:
  - >-
    The gaps compare the running mean and standard deviation of each entry with those of the last logging window's
    raw observations. With no shift, they show what learning and the differences between episodes cause alone.
overrides: ["log.probes=[obs_entries]"]
arms:
  keep: []
measures: ["mean_gap:before", "mean_gap:early", "mean_gap:late", "spread_gap:early", "spread_gap:late"]
curves: [mean_gap, spread_gap, return]
figures: [entries]
contrasts:
  - {name: gap left, arms: {keep: 1}, measure: "mean_gap:late", net: true, shift: sensor_offset}
  - {name: gap opened, arms: {keep: 1}, measure: "mean_gap:early", net: true}
  - {name: gap left, arms: {keep: 1}, measure: "mean_gap:late", net: true}
  - {name: spread left, arms: {keep: 1}, measure: "spread_gap:late", net: true}
  - {name: change of return, arms: {keep: 1}, net: true}
