defaults: [stream_q, _self_]

name: stream_sarsa
_target_: rlox.agents.streaming.stream_sarsa.StreamSARSA
