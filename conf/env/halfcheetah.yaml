defaults: [gym, _self_]

name: halfcheetah
id: HalfCheetah-v5
action_map: clip  # the published settings assume it
