format: 1
name: a car in the next lane
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - set: {radar.Track0.Valid: 1, radar.Track0.Lateral: 3.6, radar.Track0.RelativeSpeed: -20}
  - ramp: {signal: radar.Track0.Distance, from: 60, to: 0, over: 3s}
  - name: no warning as it is passed
    always: {signal: vehicle.CollisionWarning.State, is: Clear, for: 3s}
