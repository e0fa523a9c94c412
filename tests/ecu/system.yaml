# Has each part of an ECU function once. Command's Code says what the task 'obey' does.
format: 1
name: ecu
timing: warn
modes: [active, quiet, asleep]

channels:
  bus:
    interface: can0
    bitrate: 500k
    dbc: bus.dbc
    receive:
      Command: {}
      Wake: {switches: [{signal: Mode, is: 2, to: asleep}, {to: active, from: asleep}]}
      Short: {min_length: 1}
    scans:
      cells: {messages: "Cells{1..2}", pages: all, within: 50ms, timeout: 100ms, in_modes: active}
    raw:
      vendor: {receive: 0x7A0..0x7A2, transmit: 0x7A8..0x7A9, queue: 4, in_modes: active}
    transmit:
      State: {period: 10ms, in_modes: active, initial: {Value: 1}, substitute: {Value: 255}}
      Burst:
        queue: 8
        in_modes: active
        protection: {method: e2e_p22, data_id_list: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
  other: {interface: can1, bitrate: 500k, dbc: bus.dbc}

routes:
  on: {from: bus, to: other, messages: Routed, in_modes: active}

threads:
  control: {}

gpus:
  main: {memory_pool: 1MiB}

types:
  Object: {distance: f32, tags: "u8[<=2]"}
  Objects: {objects: "Object[<=3]"}
  Number: {value: f32}
  Total: {count: u32}
  Pack: {cells: "u8[12]"}
  Fused: {cause: u32, objects: u32, nearest: f32, kept: u32}
  Tuned: {sum: f64}

topics:
  camera: {type: Objects, receive: wait, timeout: 100ms}
  number: {type: Number}
  filtered: {type: Number}
  copied: {type: Number}
  total: {type: Total, persist: {every: 50ms}}
  pack: {type: Pack}
  fused: {type: Fused}
  tuned: {type: Tuned}

tasks:
  obey:
    class: ecu::Obey
    runs_on: bus
    trigger: bus.Command
    writes: [bus.State, bus.Burst, number]
    parameters: {scale: {value: 1, min: 0, max: 2.5, live: true}, label: plain}
  count: {class: ecu::Count, runs_on: bus, trigger: bus.Command, reads: total, writes: total}
  echo: {class: ecu::Echo, runs_on: bus, trigger: bus.vendor, reads: bus.Short, writes: bus.vendor}
  measure: {class: ecu::Measure, runs_on: bus, in_modes: active, trigger: bus.cells, writes: pack}
  fuse:
    class: ecu::Fuse
    runs_on: control
    in_modes: active
    period: 100ms
    trigger: [camera, number]
    reads: {seen: {input: camera, history: 4}, recent: {input: bus.Short, max_age: 30ms}}
    writes: fused
  look_up:
    class: ecu::LookUp
    runs_on: control
    in_modes: active
    period: 1ms
    writes: tuned
    parameters:
      taps: {value: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], live: true}
      map: {rows: [0, 10], columns: [0, 1, 2], values: [[0, 1, 2], [10, 11, 22]], max: 100, live: true}
      pause: {value: 10ms, min: 1ms, max: 1s, live: true}
  filter:
    class: ecu::Filter
    runs_on: main
    dispatch: armed
    in_modes: active
    trigger: number
    writes: filtered
    state: Number
    budget: {cuda: 1ms, opencl: 5ms, host: 5ms}
    deadline: 500ms
    fallback: host
    parameters:
      gain: {value: 1.0, live: true}
      weights: {file: weights.bin}
  copy: {class: ecu::Copy, runs_on: main, trigger: number, writes: copied}
