name: actuator_flip
shift: actuator_flip
size: 2  # how many are reversed, from the first, unless targets names them
