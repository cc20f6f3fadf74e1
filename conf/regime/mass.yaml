name: mass
shift: mass
size: 2  # a factor, on mass and inertia
