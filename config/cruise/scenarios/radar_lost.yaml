format: 1
name: A lost radar ends the cruising until the next start
system: ../system.yaml
steps:
  - set: {vehicle.Ignition.State: Run, vehicle.Speed.Speed: 80}
  - expect: {signal: vehicle.Display.State, is: Ready, within: 500ms}
  - set: {vehicle.Driver.Button: Set}
  - expect: {mode: cruising, within: 100ms}
  - silence: {message: long_range.tracks, for: 500ms}
  - expect: {mode: fault, within: 250ms}
  - never: {message: vehicle.AccelRequest}
  - expect: {signal: vehicle.Display.State, is: Fault, within: 200ms}
  - set: {vehicle.Driver.Button: None}
  - wait: 1s
  - set: {vehicle.Driver.Button: Set}
  - always: {mode: fault, for: 1s}
