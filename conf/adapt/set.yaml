name: set
response: set
parts: []
settings: {}  # as in +adapt.settings.actor_lr=1e-4
