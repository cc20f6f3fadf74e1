name: lag
pattern: ABCA
regimes:
  B:
    - {_target_: my_lab.SensorLag, steps: 2}
  C:
    - {shift: mass, size: 1.5}
    - {shift: actuator_dead, targets: [0]}
