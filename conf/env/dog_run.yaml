defaults: [gym, _self_]

name: dog_run
id: dm_control/dog-run-v0
