name: none
response: null      # an option of this group, or {_target_: my_module.MyResponse}
parts: [obs_stats]  # what it acts on
trigger: oracle     # oracle, detector, at, periodic, random, start, or {_target_: my_module.MyTrigger}
delay: 0            # oracle: steps after each true shift
at: []              # at: the steps
every: null         # periodic: the period; random: the mean gap
rules: []           # more pairs of trigger and response, each with the keys above
