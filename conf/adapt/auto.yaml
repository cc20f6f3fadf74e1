name: auto
response: auto
trigger: none    # it raises its own alarms; any other trigger adds to them
parts: []
sensors: true    # undo gains and offsets of the observation
actuators: true  # undo reversed actuators
reward: true     # undo a scale of the reward
rollback: true   # store the learner as it was before the change, not as it is at the alarm
capacity: 4      # regimes remembered besides the present one
restart: true    # on a new task, start the learner again if what it has learned is a burden
short_horizon_steps: 60_000  # after a restart, look a quarter as far ahead for this long
