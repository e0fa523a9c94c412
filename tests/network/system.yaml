# One network, in every place where it can run.
format: 1
name: networks
timing: warn
channels:
  bus: {interface: can0, dbc: ../ecu/bus.dbc, receive: {Command: {}}}
gpus:
  main: {backend: [cuda, opencl, host]}
types:
  Readings: {volts: "f32[2]", amps: f32, celsius: f32}
  Charges: {percent: "f32[2]"}
  Hidden: {h_next: "f32[2][32]"}
  Pair: {first: f32, second: f32}
topics:
  readings: {type: Readings}
  copied: {type: Readings, memory: device}
  cpu: {type: Charges}
  hidden: {type: Hidden}
  halved: {type: Pair}
  armed: {type: Charges}
  resident: {type: Charges}
  follower: {type: Charges}
x-network: &network
  network: ../../config/charge/charge.onnx
  dimensions: {cells: 2}
  state: {h: h_next, c: c_next}
  trigger: readings
tasks:
  feed: {class: networks::Feed, runs_on: bus, trigger: bus.Command, writes: [readings]}
  on_cpu: {<<: *network, runs_on: bus, writes: [cpu, hidden]}
  with_halves: {<<: *network, runs_on: pool, weights: fp16, writes: [halved], outputs: {percent: halved}}
  as_armed:
    <<: *network
    runs_on: main
    dispatch: armed
    writes: [armed]
    deadline: 500ms
    budget: {cuda: 1ms, opencl: 1ms, host: 10ms}
    fallback: host
  as_resident: {<<: *network, runs_on: main, dispatch: resident, writes: [resident]}
  copy: {class: networks::Copy, runs_on: main, trigger: readings, writes: [copied]}
  as_follower: {<<: *network, runs_on: main, trigger: copied, writes: [follower]}
