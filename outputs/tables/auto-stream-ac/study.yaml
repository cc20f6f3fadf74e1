name: auto-stream-ac
scale: laptop
question: Does adapt=auto carry over to Stream AC?
notes: []
envs:
- halfcheetah
seeds:
- 0
- 1
- 2
- 3
- 4
trunk: 200000
phase: 100000
later_phase: 10000
pattern: ABAB
shifts:
- none
- sensor_offset
- actuator_flip
- mass
- reward_scale
- reverse
own_shifts:
  none:
  - regime=reward_scale
  - regime.size=1
overrides:
- algo=stream_ac
scale_overrides: []
values: {}
arms:
  keep: []
  auto:
  - adapt=auto
only_on: {}
first_phase_only: []
references: false
natives: true
contrasts:
- name: auto less keep in B
  arms:
    auto: 1.0
    keep: -1.0
  measure: return:first
  shift: sensor_offset
  net: false
  paper: null
- name: auto less keep in B
  arms:
    auto: 1.0
    keep: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: auto less keep back in A
  arms:
    auto: 1.0
    keep: -1.0
  measure: return:back
  shift: null
  net: false
  paper: null
main_seeds: 0
main_envs: []
paper: null
ranked: null
measures:
- return:first
- return:back
- return:again
- false_alarms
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
