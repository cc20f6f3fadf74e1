defaults: [gym, _self_]

name: dog_stand
id: dm_control/dog-stand-v0
