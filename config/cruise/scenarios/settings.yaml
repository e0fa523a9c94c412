format: 1
name: The time gap outlasts the ignition
system: ../system.yaml
steps:
  - set: {vehicle.Ignition.State: Run}
  - wait: 500ms
  - set: {vehicle.Driver.Button: Gap}
  - expect: {signal: vehicle.Display.TimeGap, is: 2.2, within: 200ms}
  - set: {vehicle.Ignition.State: Stop, vehicle.Driver.Button: None}
  - wait: 1s
  - set: {vehicle.Ignition.State: Run}
  - expect: {signal: vehicle.Display.State, is: Ready, within: 500ms}
  - always: {signal: vehicle.Display.TimeGap, is: 2.2, for: 1s}
