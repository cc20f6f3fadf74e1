defaults: [gym, _self_]

name: hopper
id: Hopper-v5
action_map: clip  # the published settings assume it
