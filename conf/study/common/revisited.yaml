# A long first visit to B, and then short ones to A and to B, which show what has been kept.
defaults: [shifted, _self_]

pattern: ABAB
later_phase: 10_000

scales:
  paper: {later_phase: 100_000}
  smoke: {later_phase: 250}
