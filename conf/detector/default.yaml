threshold: 200  # the evidence that raises an alarm
