name: dropout
rules:
  - trigger: {_target_: my_lab.RewardDrop, margin: 0.2, watch_from: "${regime.first}"}
    response: {_target_: my_lab.Dropout, share: 0.1}
    parts: [actor]
  - {trigger: oracle, response: ema, half_life: 5000}
