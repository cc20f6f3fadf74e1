name: none
overrides: []  # for every arm; the command line overrides them
arms: {}       # name: [overrides]
