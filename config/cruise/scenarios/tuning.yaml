format: 1
name: A new gain curve acts while it cruises
system: ../system.yaml
steps:
  - set: {vehicle.Ignition.State: Run, vehicle.Speed.Speed: 80}
  - expect: {signal: vehicle.Display.State, is: Ready, within: 500ms}
  - set: {vehicle.Driver.Button: Set}
  - expect: {mode: cruising, within: 100ms}
  - set: {vehicle.Speed.Speed: 76.4}
  - expect: {signal: vehicle.AccelRequest.Accel, is: 0.42, within: 100ms}
  - tune: {follow.gain: [1.0, 1.0, 1.0]}
  - expect: {signal: vehicle.AccelRequest.Accel, is: 1.0, within: 25ms}
  - protected: {message: vehicle.AccelRequest, for: 1s}
