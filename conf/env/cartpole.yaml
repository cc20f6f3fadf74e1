defaults: [gym, _self_]

name: cartpole
id: CartPole-v1
