defaults: [gym, _self_]

name: finger_spin
id: dm_control/finger-spin-v0
