name: gravity
size: 2  # a factor
