defaults: [common/stationary@_here_, _self_]

# The evaluation of adapt=auto, as one sweep.
studies: [auto, auto-hopper, auto-pendulum, auto-parts, auto-harm, auto-stream-ac]
