defaults: [gym, _self_]

name: pendulum
id: Pendulum-v1
