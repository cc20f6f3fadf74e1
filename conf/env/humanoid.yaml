defaults: [gym, _self_]

name: humanoid
id: Humanoid-v5
action_map: clip  # the published settings assume it
