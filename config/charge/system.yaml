# A battery's state of charge: twelve cell voltages in, an LSTM, one frame out.
# examples/charge/fit.py made the network, from a simulated cell. It knows no real one.
format: 1
name: charge
target: x86-generic
timing: prove

channels:
  pack:
    interface: can0
    bitrate: 500000
    dbc: pack.dbc
    priority: 45
    cpu: 1
    receive:
      Pack: {timeout: 250ms}
    scans:
      cells: {messages: "Cells{1..3}", within: 50ms, timeout: 250ms, spin: 2ms}
    transmit:
      Charge: {send: on_write, period: 150ms, max_age: 250ms, substitute: {Known: 0}}

gpus:
  main: {backend: [cuda, host], priority: 30, cpu: 0}

types:
  Readings: {volts: "f32[12]", amps: f32, celsius: f32}
  Charges: {percent: "f32[12]"}

topics:
  readings: {type: Readings}
  charges: {type: Charges}

tasks:
  gather:
    class: battery::Gather
    runs_on: pack
    trigger: pack.cells
    reads: [pack.Pack]
    writes: [readings]
    always_writes: true
    budget: 10us
  estimate:
    network: charge.onnx
    dimensions: {cells: 12}
    state: {h: h_next, c: c_next}
    runs_on: main
    dispatch: armed
    trigger: readings
    writes: [charges]
    budget: 200us
  report: {class: battery::Report, runs_on: pack, trigger: charges, writes: [pack.Charge], always_writes: true, budget: 10us}

chains:
  charge: {path: [pack.cells, gather, estimate, report, pack.Charge], deadline: 10ms}
