name: q10
scale: laptop
question: Can a strictly streaming agent handle A, then B, then A again?
notes:
- The memory is told the true regime, so it shows what remembering is worth and is
  no method for a hidden one.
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
overrides: []
scale_overrides: []
values: {}
arms:
  keep: []
  full reset:
  - adapt=reset
  - adapt.parts=[obs_stats,td_scale,actor,critic]
  freeze:
  - adapt=freeze
  - adapt.parts=[obs_stats,td_scale,actor,critic]
  memory:
  - adapt=memory
  - adapt.on_new=recount
  - adapt.parts=[obs_stats,td_scale,actor,critic]
  auto:
  - adapt=auto
only_on: {}
first_phase_only: []
references: false
natives: true
contrasts:
- name: memory less keep back in A
  arms:
    memory: 1.0
    keep: -1.0
  measure: return:back
  shift: sensor_offset
  net: false
  paper: null
- name: memory less keep back in A
  arms:
    memory: 1.0
    keep: -1.0
  measure: return:back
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
- name: auto less keep in B
  arms:
    auto: 1.0
    keep: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: memory less keep in forgetting
  arms:
    memory: 1.0
    keep: -1.0
  measure: forgetting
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
- forgetting
- bytes_held
- step_microseconds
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
