format: 1
name: a slower car ahead
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  # It does 32 km/h, so 44.4 m close in 4 s.
  - set: {radar.Track0.Valid: 1, radar.Track0.RelativeSpeed: -11.1}
  - ramp: {signal: radar.Track0.Distance, from: 44.4, to: 0, over: 4s}
  - name: no warning while it is far
    never: {signal: vehicle.CollisionWarning.State, is: Warning, for: 500ms}
  - name: a warning by 2.0 s before the impact
    expect: {signal: vehicle.CollisionWarning.State, is: Warning, within: 1.5s}
