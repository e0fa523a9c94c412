format: 1
name: a stopped car ahead
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - latency: {from: radar.tracks, to: vehicle.CollisionWarning, at_most: 30ms}
  # 80 m at 20 m/s: the impact would be in 4 s.
  - set: {radar.Track0.Valid: 1, radar.Track0.RelativeSpeed: -20}
  - ramp: {signal: radar.Track0.Distance, from: 80, to: 0, over: 4s}
  - name: no warning while it is far
    never: {signal: vehicle.CollisionWarning.State, is: Warning, for: 500ms}
  - name: a warning by 2.1 s before the impact
    expect: {signal: vehicle.CollisionWarning.State, is: Warning, within: 1.4s}
  - always: {signal: vehicle.CollisionWarning.State, is: Warning, for: 300ms}
