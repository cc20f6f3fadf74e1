name: q3
scale: laptop
question: What happens to the running observation statistics after a shift?
notes:
- The gaps compare the running mean and standard deviation of each entry with those
  of the last logging window's raw observations. With no shift, they show what learning
  and the differences between episodes cause alone.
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
pattern: AB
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
- log.probes=[obs_entries]
scale_overrides: []
values: {}
arms:
  keep: []
only_on: {}
references: false
contrasts:
- name: gap left
  arms:
    keep: 1.0
  measure: mean_gap:late
  shift: sensor_offset
  net: true
  paper: null
- name: gap opened
  arms:
    keep: 1.0
  measure: mean_gap:early
  shift: null
  net: true
  paper: null
- name: gap left
  arms:
    keep: 1.0
  measure: mean_gap:late
  shift: null
  net: true
  paper: null
- name: spread left
  arms:
    keep: 1.0
  measure: spread_gap:late
  shift: null
  net: true
  paper: null
- name: change of return
  arms:
    keep: 1.0
  measure: return
  shift: null
  net: true
  paper: null
main_seeds: 0
main_envs: []
paper: null
ranked: null
measures:
- mean_gap:before
- mean_gap:early
- mean_gap:late
- spread_gap:early
- spread_gap:late
curves:
- mean_gap
- spread_gap
- return
figures:
- entries
rivals: []
draws: 30
tuned_keys: null
borrowed: {}
typed: []
winners: {}
