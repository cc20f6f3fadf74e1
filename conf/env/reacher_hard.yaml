defaults: [gym, _self_]

name: reacher_hard
id: dm_control/reacher-hard-v0
