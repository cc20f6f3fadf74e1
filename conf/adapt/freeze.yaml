name: freeze
response: freeze
duration: null  # steps until the parts move again; null: for good
