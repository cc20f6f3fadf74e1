name: swap
response: swap
duration: 2000     # steps for which fresh statistics are gathered aside
compensate: false  # fold the change into the first layers, so that the policy stays as it is
