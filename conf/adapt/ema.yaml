name: ema
response: ema
half_life: 7000  # in steps
duration: null   # steps until the sample mean is back; null: for good
