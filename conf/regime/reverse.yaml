defaults: [stationary, _self_]

name: reverse
pattern: AB
