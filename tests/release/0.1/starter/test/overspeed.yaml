format: 1
name: it warns above the limit
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 80}
  - expect: {signal: vehicle.Overspeed.State, is: Fine, within: 50ms}
  - ramp: {signal: vehicle.Speed.Speed, to: 120, over: 2s}
  - never: {signal: vehicle.Overspeed.State, is: TooFast, for: 950ms}
  - expect: {signal: vehicle.Overspeed.State, is: TooFast, within: 100ms}
  - silence: {node: Brakes}
  - expect: {signal: vehicle.Overspeed.State, is: Unknown, within: 110ms}
