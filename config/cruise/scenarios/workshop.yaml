format: 1
name: A workshop reads a fault, clears it, and changes the braking
system: ../system.yaml
steps:
  - set: {vehicle.Ignition.State: Run}
  - request: {uds: "22 F1 90", answer: "62 F1 90 45 58 41 .."}
  - wait: 1s
  - silence: {message: vehicle.Speed, for: 300ms}
  - expect: {fault: SpeedLost, is: failed, within: 200ms}
  - expect: {fault: SpeedLost, is_not: failed, within: 300ms}
  - expect: {fault: SpeedLost, is: confirmed}
  - request: {uds: "14 FF FF FF"}
  - expect: {fault: SpeedLost, is_not: stored}
  - name: Nothing is written without the key
    request: {uds: "2E 02 01 3F C0 00 00", answer: "7F 2E 33"}
  - switch: ready
  - unlock: true
  - request: {uds: "2E 02 01 3F C0 00 00"}
  - request: {uds: "22 02 01", answer: "62 02 01 3F C0 00 00"}
