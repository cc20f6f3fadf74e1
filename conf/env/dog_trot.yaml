defaults: [gym, _self_]

name: dog_trot
id: dm_control/dog-trot-v0
