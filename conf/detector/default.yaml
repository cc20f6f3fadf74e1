error_ratio: 3          # an error counts against a law from this many times its usual size
error_threshold: 250    # the evidence against one law that raises an alarm; a step adds at most 2
action_tolerance: 0.055  # the covariance of errors with the actions' effect that is put down to learning
action_threshold: 32    # the evidence, of covariance beyond that, which raises an alarm
reversal_threshold: 65  # the evidence of an action's reversed effect on one channel that raises an alarm
warm_up_steps: 3000     # no alarm for this long after the start or an alarm; longer for large observations
memory_steps: 10_000    # how far back the models remember
max_entries: 96         # of the observation, and of the action; more are sampled
