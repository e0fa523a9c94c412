format: 1
name: the radar falls silent
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - period: {message: vehicle.CollisionWarning, at_most: 100ms, jitter: 10ms}
  - silence: {node: Radar, for: 600ms}
  - name: degraded once the last value is 150 ms old
    expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 170ms}
  - always: {signal: vehicle.CollisionWarning.State, is: Degraded, for: 300ms}
  - name: clear again with the radar
    expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 400ms}
