name: recount
response: recount
count: 100  # the statistics then weigh as much as this many samples
