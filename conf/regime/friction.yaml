name: friction
size: 3  # a factor
