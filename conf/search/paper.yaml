# The random search of Vasan et al. (2024).
name: paper
draws: 30
seed: 0                    # of the draws
seeds: [1000, 1001, 1002]  # every draw runs on these, apart from the seeds that are reported
measure: return            # or a column of metrics.csv; the highest mean wins
# Settings of `algo`. Each is a list of choices, or a whole number in a range times one of some powers of ten.
space:
  actor_lr: {from: 1, to: 99, exponents: [-4, -5, -6]}
  critic_lr: {from: 1, to: 99, exponents: [-4, -5, -6]}
  beta1: [0, 0.9]
  entropy_coef: {from: 1, to: 9, exponents: [-1, -2, -3, -4, -5]}
  gamma: [0.95, 0.97, 0.99, 0.995, 1]
