defaults: [gym, _self_]

name: dog_walk
id: dm_control/dog-walk-v0
