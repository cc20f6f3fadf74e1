defaults: [common/shifted@_here_, _self_]

question: Does an exponential mean adapt faster than the sample mean, and what does it cost without a shift?
arms:
  keep: []
  half-life 1k: [adapt=ema, adapt.trigger=start, adapt.half_life=1e3]
  half-life 10k: [adapt=ema, adapt.trigger=start, adapt.half_life=1e4]
  half-life 100k: [adapt=ema, adapt.trigger=start, adapt.half_life=1e5]
references: true
measures: ["return:before", obs_stats_mean_gap]
curves: [return, obs_stats_mean_gap]
main_seeds: 20
main_envs: [hopper]
contrasts:
  - {name: gain after the shift, arms: {half-life 10k: 1, keep: -1}, shift: sensor_offset}
  - {name: change with no shift, arms: {half-life 10k: 1, keep: -1}, shift: none}
