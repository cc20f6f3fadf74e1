name: auto-hopper
scale: laptop
question: How well does adapt=auto meet a change, and come back from it?
notes:
- The ema has a half-life of 7,000 steps. It stands for the best single fixed response.
envs:
- hopper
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
trunk: 300000
phase: 100000
later_phase: 10000
pattern: ABAB
shifts:
- none
- sensor_offset
- actuator_flip
- reward_scale
- mass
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
  auto:
  - adapt=auto
  freeze at the alarm:
  - adapt=freeze
  - adapt.parts=[obs_stats,td_scale,actor,critic]
  - adapt.trigger=detector
  ema by oracle:
  - adapt=ema
  - adapt.half_life=7000
only_on:
  freeze at the alarm:
  - mass
  - reverse
  ema by oracle:
  - mass
  - reverse
first_phase_only:
- freeze at the alarm
- ema by oracle
references: true
natives: false
contrasts:
- name: auto less keep
  arms:
    auto: 1.0
    keep: -1.0
  measure: return:first
  shift: sensor_offset
  net: false
  paper: null
- name: auto less freezing
  arms:
    auto: 1.0
    freeze at the alarm: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: auto less ema
  arms:
    auto: 1.0
    ema by oracle: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
main_seeds: 0
main_envs: []
paper: null
ranked: null
measures:
- return:back
- return:again
- steps_to_regain_a
- steps_to_regain_b
- delay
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
