defaults: [common/shifted@_here_, _self_]

question: Does adapt=auto do harm on ramps, among too many regimes, or under shifts that it was not designed on?
notes:
  - Each ramp takes the whole phase. The crowd is six new regimes and then four of them again, in ten equal phases.
shifts: [offset ramp, mass ramp, crowd, actuator_dead, friction]
values: {ramp: 100_000, visit: 10_000}
own_shifts:
  offset ramp: [regime=sensor_offset, &ramp "regime.ramp=${study.values.ramp}"]
  mass ramp: [regime=mass, *ramp]
  crowd:
    - regime.pattern=ABCDEFGBCDE
    - regime.every=${study.values.visit}
    - +regime.regimes={B:[mass],C:[reverse],D:[actuator_gain],E:[reverse,mass],F:[reverse,actuator_gain],G:[sensor_offset,mass]}
arms:
  keep: []
  auto: [adapt=auto]
contrasts:
  - {name: auto less keep, arms: {auto: 1, keep: -1}, shift: crowd}

scales:
  paper: {values: {ramp: 1_000_000, visit: 100_000}}
  smoke: {values: {ramp: 500, visit: 50}, shifts: [offset ramp, crowd]}
