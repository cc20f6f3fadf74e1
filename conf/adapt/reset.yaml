defaults: [none, _self_]

name: reset
response: reset
