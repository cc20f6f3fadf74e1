name: actuator_dead
shift: actuator_dead
size: 1  # how many are dead, from the first, unless targets names them
