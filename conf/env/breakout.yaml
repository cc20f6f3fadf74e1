defaults: [gym, _self_]

name: breakout
id: BreakoutNoFrameskip-v4
