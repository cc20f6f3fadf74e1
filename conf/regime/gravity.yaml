name: gravity
shift: gravity
size: 2  # a factor
