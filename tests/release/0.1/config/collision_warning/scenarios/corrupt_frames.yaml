format: 1
name: corrupt frames
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - protected: {message: vehicle.CollisionWarning}
  - name: a corrupt frame claims an obstacle, and is not believed
    never: {signal: vehicle.CollisionWarning.State, is: Warning}
  - corrupt: {message: radar.Track3, for: 400ms}
  - set: {radar.Track3.Valid: 1, radar.Track3.Distance: 5, radar.Track3.RelativeSpeed: -20}
  - expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 100ms}
  - set: {radar.Track3.Valid: 0}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 600ms}
  - corrupt: {message: vehicle.Speed, for: 300ms}
  - name: degraded once the speed has timed out
    expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 170ms}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 400ms}
  - expect: {counter: channels.radar.inputs.tracks.messages.Track3.corrupt, is: 8}
