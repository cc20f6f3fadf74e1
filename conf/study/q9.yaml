defaults: [common/shifted@_here_, _self_]

question: Which part of the learner's state slows adaptation?
notes:
  - A network is reset with its optimiser, so "everything" is the two networks and the two statistics.
arms:
  keep: []
  reset obs_stats: [adapt=reset]
  reset td_scale: [adapt=reset, adapt.parts=td_scale]
  reset actor_optimizer: [adapt=reset, adapt.parts=actor_optimizer]
  reset critic_optimizer: [adapt=reset, adapt.parts=critic_optimizer]
  reset weight_scale: [adapt=reset, adapt.parts=weight_scale]
  reset actor_head: [adapt=reset, adapt.parts=actor_head]
  reset critic_head: [adapt=reset, adapt.parts=critic_head]
  reset actor: [adapt=reset, adapt.parts=actor]
  reset critic: [adapt=reset, adapt.parts=critic]
  everything: [adapt=reset, "adapt.parts=[obs_stats,td_scale,actor,critic]"]
  all but obs_stats: [adapt=reset, "adapt.parts=[td_scale,actor,critic]"]
  all but td_scale: [adapt=reset, "adapt.parts=[obs_stats,actor,critic]"]
  all but actor: [adapt=reset, "adapt.parts=[obs_stats,td_scale,critic]"]
  all but critic: [adapt=reset, "adapt.parts=[obs_stats,td_scale,actor]"]
  freeze obs_stats: [adapt=freeze]
  freeze td_scale: [adapt=freeze, adapt.parts=td_scale]
  freeze actor: [adapt=freeze, adapt.parts=actor]
  freeze critic: [adapt=freeze, adapt.parts=critic]
# The two shifts that are expected to hurt most, and their control. They are fixed here so that no result picks them.
only_on:
  all but *: &worst [none, sensor_offset, reward_scale]
  freeze *: *worst
references: true
ranked: reset *
figures: [heat_map, differences]
main_seeds: 20
main_envs: [hopper]
contrasts:
  - {name: resetting obs_stats, arms: {reset obs_stats: 1, keep: -1}, net: true, shift: sensor_offset}
