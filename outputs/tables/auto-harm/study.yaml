name: auto-harm
scale: laptop
question: Does adapt=auto do harm on ramps, among too many regimes, or under shifts
  that it was not designed on?
notes:
- Each ramp takes the whole phase. The crowd is six new regimes and then four of them
  again, in ten equal phases.
envs:
- halfcheetah
seeds:
- 0
- 1
- 2
- 3
- 4
- 5
- 6
- 7
- 8
- 9
trunk: 500000
phase: 100000
later_phase: null
pattern: AB
shifts:
- offset ramp
- mass ramp
- crowd
- actuator_dead
- friction
own_shifts:
  none:
  - regime=reward_scale
  - regime.size=1
  offset ramp:
  - regime=sensor_offset
  - regime.ramp=100000
  mass ramp:
  - regime=mass
  - regime.ramp=100000
  crowd:
  - regime.pattern=ABCDEFGBCDE
  - regime.every=10000
  - +regime.regimes={B:[mass],C:[reverse],D:[actuator_gain],E:[reverse,mass],F:[reverse,actuator_gain],G:[sensor_offset,mass]}
overrides: []
scale_overrides: []
values:
  ramp: 100000
  visit: 10000
arms:
  keep: []
  auto:
  - adapt=auto
only_on: {}
first_phase_only: []
references: false
natives: true
contrasts:
- name: auto less keep
  arms:
    auto: 1.0
    keep: -1.0
  measure: return
  shift: crowd
  net: false
  paper: null
main_seeds: 0
main_envs: []
paper: null
ranked: null
measures: []
curves:
- return
figures:
- differences
rivals: []
draws: 30
tuned_keys: null
borrowed: {}
typed:
- allow_code_change=true
winners: {}
