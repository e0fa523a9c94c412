format: 1
name: It is silent until the ignition is on, and again when it is off
system: ../system.yaml
steps:
  - never: {message: vehicle.Display, for: 2s}
  - set: {vehicle.Ignition.State: Run}
  - expect: {mode: ready, within: 110ms}
  - expect: {signal: vehicle.Display.State, is: Ready, within: 300ms}
  - never: {message: vehicle.AccelRequest, for: 1s}
  - set: {vehicle.Ignition.State: Stop}
  - expect: {mode: asleep, within: 110ms}
  - silence: {message: [vehicle, long_range, short_range]}
  - never: {counter: channels.vehicle.inputs.Speed.timeouts, rises_by: 1}
  - never: {message: vehicle.Display, for: 2s}
