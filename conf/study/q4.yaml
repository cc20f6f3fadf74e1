defaults: [common/shifted@_here_, _self_]

question: How does the lag of a running mean grow with the experience before the shift?
notes:
  - >-
    Each shift is a sensor offset after N steps, followed by 10N more. n steps later, a sample mean of count N still gives
    A the weight w = N/(N+n), so 90% of the way takes 9N steps, and the variance is inflated by w(1-w) times the squared
    move of the mean. "recount" cuts the count to ${study.values.count}, whatever the agent's age.
  - A frozen agent's networks are fixed. Its statistics go on, so its behaviour still changes with them.
shifts: [early, middle, late]
own_shifts:
  early: [regime=sensor_offset, regime.first=1e4, steps=1.1e5]
  middle: [regime=sensor_offset, regime.first=3e4, steps=3.3e5]
  late: [regime=sensor_offset, regime.first=1e5, steps=1.1e6]
values: {count: 10_000}
overrides: ["log.probes=[obs_entries]"]
arms:
  learning: []
  frozen: [adapt=freeze, "adapt.parts=[actor,critic]"]
  recount: [adapt=recount, "adapt.count=${study.values.count}"]
measures: [old_weight, old_weight_theory, lag, lag_theory]
figures: [lag]
contrasts:
  - {name: recount less keeping the count, arms: {recount: 1, learning: -1}, measure: old_weight, shift: late}
  - {name: frozen less learning, arms: {frozen: 1, learning: -1}, measure: old_weight}

scales:
  paper:
    values: {count: 50_000}
    own_shifts:
      early: [regime=sensor_offset, regime.first=5e4, steps=5.5e5]
      middle: [regime=sensor_offset, regime.first=1.5e5, steps=1.65e6]
      late: [regime=sensor_offset, regime.first=5e5, steps=5.5e6]
  smoke:
    shifts: [early, late]
    values: {count: 100}
    own_shifts:
      early: [regime=sensor_offset, regime.first=100, steps=1100]
      late: [regime=sensor_offset, regime.first=300, steps=3300]
