name: wind
shift: wind
size: 0.2  # a force against the forward direction, as a share of the body's weight
