name: friction
shift: friction
size: 3  # a factor
