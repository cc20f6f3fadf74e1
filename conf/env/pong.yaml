defaults: [gym, _self_]

name: pong
id: PongNoFrameskip-v4
