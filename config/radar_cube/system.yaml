# An FMCW radar's front end: raw cubes from another process in, range and speed of each target out on CAN FD.
format: 1
name: radar_cube
target: x86-rt
channels:
  vehicle:
    interface: can0
    bitrate: 500k
    data_bitrate: 2M
    dbc: detections.dbc
    priority: 45
    cpu: 0
    transmit:
      Detections: {send: on_write, period: 100ms, max_age: 150ms, substitute: {State: Degraded}}
gpus:
  main: {backend: [cuda, opencl, host], memory_pool: 16MiB, priority: 30, cpu: 0}
types:
  # Channel, chirp, sample, and I and Q.
  Cube: {iq: "i16[4][128][256][2]"}
  # The nearest 12 of `count` targets: metres, m/s away from the radar, and power over the noise around.
  Targets: {count: u32, range: "f32[12]", speed: "f32[12]", strength: "f32[12]"}
topics:
  cube: {type: Cube, depth: 2, receive: poll, priority: 44, cpu: 1, period: 50ms, spin: 400us, timeout: 200ms}
  targets: {type: Targets}
tasks:
  detect:
    class: radar::Detector
    runs_on: main
    dispatch: armed
    trigger: cube
    writes: [targets]
    budget: {cuda: 200us, opencl: 40ms, host: 40ms}
    deadline: 100ms
    fallback: host
    parameters: {threshold: 15.0}
  report: {class: radar::Reporter, runs_on: cube, trigger: targets, writes: [vehicle.Detections], budget: 10us}
chains:
  detections: {path: [cube, detect, report, vehicle.Detections], deadline: 100ms}
