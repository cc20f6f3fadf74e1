name: auto-parts
scale: laptop
question: What is each part of adapt=auto worth?
notes:
- Each part is switched off under the shifts that it is meant for.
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
  auto:
  - adapt=auto
  no sensors:
  - adapt=auto
  - adapt.sensors=false
  no actuators:
  - adapt=auto
  - adapt.actuators=false
  no reward:
  - adapt=auto
  - adapt.reward=false
  no rollback:
  - adapt=auto
  - adapt.rollback=false
  no memory:
  - adapt=auto
  - adapt.capacity=0
  no restart:
  - adapt=auto
  - adapt.restart=false
  no short horizon:
  - adapt=auto
  - adapt.short_horizon_steps=0
only_on:
  no sensors:
  - sensor_offset
  no actuators:
  - actuator_flip
  no reward:
  - reward_scale
  no rollback:
  - sensor_offset
  no memory:
  - mass
  - reverse
  no restart:
  - reverse
  no short horizon:
  - reverse
first_phase_only: []
references: false
natives: true
contrasts:
- name: worth of undoing the sensors
  arms:
    auto: 1.0
    no sensors: -1.0
  measure: return:first
  shift: sensor_offset
  net: false
  paper: null
- name: worth of undoing the actuators
  arms:
    auto: 1.0
    no actuators: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: worth of undoing the reward
  arms:
    auto: 1.0
    no reward: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: worth of the rollback
  arms:
    auto: 1.0
    no rollback: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: worth of the memory back in A
  arms:
    auto: 1.0
    no memory: -1.0
  measure: return:back
  shift: null
  net: false
  paper: null
- name: worth of the restart
  arms:
    auto: 1.0
    no restart: -1.0
  measure: return:first
  shift: null
  net: false
  paper: null
- name: worth of the short horizon
  arms:
    auto: 1.0
    no short horizon: -1.0
  measure: return:first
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
