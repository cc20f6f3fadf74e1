name: stationary
pattern: A      # the order of the regimes, such as ABA; A is the nominal environment
cycle: false    # start the pattern again after its last regime
first: 500_000  # the step of the first shift
every: 200_000  # the length of each later phase
ramp: 0         # spread each change over this many steps
jitter: 0       # move each shift by up to this many steps, either way, drawn from the seed
size: null
targets: null   # which entries, actuators, bodies or attributes
regimes: {}     # by label, a list of shifts, as in {B: [{shift: mass, size: 2}, {shift: wind}]}
