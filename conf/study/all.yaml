defaults: [common/stationary@_here_, _self_]

# These run as one sweep.
studies: [ablation, batch-size, baselines, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10]
