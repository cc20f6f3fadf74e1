defaults: [common/stationary@_here_, _self_]

question: Which of AVG's three stabilisers matter?
arms:
  all three: []
  no obs_norm: [algo.obs_norm=false]
  no pnorm: [algo.pnorm=false]
  no td_scaling: [algo.td_scaling=false]
  only obs_norm: [algo.pnorm=false, algo.td_scaling=false]
  only pnorm: [algo.obs_norm=false, algo.td_scaling=false]
  only td_scaling: [algo.obs_norm=false, algo.pnorm=false]
  no stabiliser: [algo.obs_norm=false, algo.pnorm=false, algo.td_scaling=false]
rivals: ["*"]
paper: lower
contrasts:
  - {name: all three less none, arms: {all three: 1, no stabiliser: -1}, paper: higher}
