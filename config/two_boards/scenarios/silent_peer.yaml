# The rig stands in for the other board, which falls silent.
format: 1
system: ../acting.yaml
steps:
  - publish: {topic: risk, every: 50ms, for: 1s, fields: {highest: 0.9, lead_distance: 20}}
  - expect: {signal: vehicle.CollisionWarning.State, is: Warning, within: 100ms}
  - wait: 900ms
  - expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 300ms}
