name: reverse
shift: reverse
