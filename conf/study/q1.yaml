defaults: [common/stationary@_here_, _self_]

question: Is AVG's lead over IAC due to its gradient estimator, or to normalisation?
notes:
  - >-
    "likelihood" is AVG with the likelihood estimator, and a bare arm has none of the three stabilisers.
    An effect is a mean over the settings of the other factor, and an interaction is how much the stabilisers add to it.
arms:
  AVG: []
  likelihood: [algo.estimator=likelihood]
  IAC: [algo=iac]
  bare AVG: [algo.obs_norm=false, algo.pnorm=false, algo.td_scaling=false]
  bare likelihood: [algo.estimator=likelihood, algo.obs_norm=false, algo.pnorm=false, algo.td_scaling=false]
  bare IAC: [algo=iac, algo.obs_norm=false, algo.pnorm=false, algo.td_scaling=false]
rivals: ["*"]
contrasts:
  - name: effect of the estimator
    arms: {AVG: 0.5, bare AVG: 0.5, likelihood: -0.5, bare likelihood: -0.5}
  - name: effect of the stabilisers
    arms: {AVG: 1/3, likelihood: 1/3, IAC: 1/3, bare AVG: -1/3, bare likelihood: -1/3, bare IAC: -1/3}
  - name: effect of the other differences from IAC
    arms: {likelihood: 0.5, bare likelihood: 0.5, IAC: -0.5, bare IAC: -0.5}
  - name: interaction of estimator and stabilisers
    arms: {AVG: 1, likelihood: -1, bare AVG: -1, bare likelihood: 1}
  - name: interaction of the other differences and stabilisers
    arms: {likelihood: 1, IAC: -1, bare likelihood: -1, bare IAC: 1}
  - name: AVG's whole lead over bare IAC
    arms: {AVG: 1, bare IAC: -1}
    paper: higher
