format: 1
name: the GPU stalls, and then fails
system: ../system.yaml
steps:
  - set: {vehicle.Speed.Speed: 72}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 200ms}
  - name: every scan is answered on time, with the stage's deadline of 30 ms
    latency: {from: radar.tracks, to: vehicle.CollisionWarning, at_most: 40ms}
  - slow: {stage: predict, takes: 45ms, for: 200ms}
  - expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 100ms}
  - expect: {signal: vehicle.CollisionWarning.State, is: Clear, within: 400ms}
  - expect: {counter: tasks.predict.deadline_misses, above: 0}
  - fail: {stage: predict}
  - expect: {signal: vehicle.CollisionWarning.State, is: Degraded, within: 100ms}
  - always: {signal: vehicle.CollisionWarning.State, is: Degraded, for: 400ms}
