format: 1
name: a braking car ahead
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72, radar.Track0.Valid: 1, radar.Track0.Distance: 30}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - name: no warning while it keeps its distance
    always: {signal: vehicle.CollisionWarning.State, is: Clear, for: 300ms}
  # From 30 m ahead it brakes at 0.3 g: the impact would be in 4.51 s.
  - play: {file: braking_car.csv, interpolate: true}
  - name: a warning by 2.4 s before the impact
    expect: {signal: vehicle.CollisionWarning.State, is: Warning, within: 2.11s}
