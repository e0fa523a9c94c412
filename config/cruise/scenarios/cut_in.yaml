format: 1
name: A car that cuts in is braked for
system: ../system.yaml
steps:
  - set: {vehicle.Ignition.State: Run, vehicle.Speed.Speed: 80}
  - expect: {signal: vehicle.Display.State, is: Ready, within: 500ms}
  - set: {vehicle.Driver.Button: Set}
  - expect: {mode: cruising, within: 100ms}
  - set: {long_range.Track1.Valid: 1, long_range.Track1.Distance: 35, long_range.Track1.ClosingSpeed: 2}
  - expect: {field: lead.distance, is: 35, within: 100ms}
  - expect: {signal: vehicle.AccelRequest.Accel, below: -1, within: 50ms}
  - never: {message: vehicle.BrakeRequest, for: 1s}
  - set: {short_range.Track0.Valid: 1, short_range.Track0.Distance: 8, short_range.Track0.ClosingSpeed: 9}
  - expect: {signal: vehicle.BrakeRequest.Deceleration, is: 8, within: 60ms}
  - expect: {mode: ready, within: 10ms}
  - never: {message: vehicle.AccelRequest, for: 1s}
