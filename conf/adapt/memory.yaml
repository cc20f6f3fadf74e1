name: memory
response: memory
on_new: keep  # on first meeting a regime: keep, reset or recount
count: 100    # for on_new=recount
capacity: 8   # regimes held; the one that was left longest ago goes first
