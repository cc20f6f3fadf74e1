defaults: [gym, _self_]

name: walker2d
id: Walker2d-v5
action_map: clip  # the published settings assume it
