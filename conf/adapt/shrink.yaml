name: shrink
response: shrink
parts: [actor, critic]
factor: 0.5
noise: 0.1  # as a share of each tensor's initial root mean square
