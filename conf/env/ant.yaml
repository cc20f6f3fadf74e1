defaults: [gym, _self_]

name: ant
id: Ant-v5
action_map: clip  # the published settings assume it
