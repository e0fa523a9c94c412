# Every transport and service, for their tests.
format: 1
name: served
timing: warn
modes: [driving, parked]
watchdog: {stuck_after: 30s}

channels:
  bus:
    interface: can0
    bitrate: 500k
    data_bitrate: 2M
    dbc: bus.dbc
    receive:
      Level: {timeout: 100ms, protection: {method: e2e_p11, data_id: 1}}
    transmit:
      Scaled: {period: 20ms}
    isotp:
      plain: {receive: 0x600, transmit: 0x608, block_size: 4, separation: 1ms, min_gap: 2ms}
      wide: {receive: 0x18DA10F1, transmit: 0x18DAF110, addressing: fixed, fd: true, size: 5000, min_gap: 20ms}
      shared: {receive: 0x6F1, transmit: 0x610, addressing: extended, address: 0x10, peer_address: 0xF1, padding: 0x55, min_gap: 20ms}
  truck:
    interface: can1
    bitrate: 250k
    dbc: truck.dbc
    j1939:
      address: 0x80
      name: 0x8000000000001234
      last_address: 0x81
      dm1: true
      ports:
        private: {pgn: 0xEF00}
    receive: {Pump: {period: 1s}, Order: {period: 100ms}, LongOrder: {period: 500ms}}
    transmit:
      Report: {period: 1s}
      Echo: {period: 100ms}
      Identity: {send: on_request, substitute: {Version: 7}}

gpus:
  gpu: {backend: host}

types:
  Reading: {level: u8, scaled: f64, last: "u16[<=2]", both: "i16[2]"}
  Number: {value: u32}

topics:
  reading: {type: Reading}
  copied: {type: Number}
  outside: {type: Number, receive: wait, timeout: 200ms}

tasks:
  scale:
    class: served::Scale
    runs_on: bus
    trigger: bus.Level
    writes: [reading, bus.Scaled]
    budget: 10us
    parameters:
      factor: {value: 0.3, min: 0.1, max: 2.2, live: true}
      curve: {at: [0, 10], values: [1, 2], max: 5, live: true}
      grid: {rows: [0, 1], columns: [0, 1, 2], values: [[1, 2, 3], [4, 5, 6]], live: true}
      enabled: {value: true, live: true}
      fixed: 7
  copy: {class: served::Copy, runs_on: gpu, trigger: reading, writes: copied, budget: 1ms, deadline: 15ms}
  plain: {class: served::Reverse, runs_on: pool, trigger: {in: bus.plain}, writes: {out: bus.plain}}
  wide: {class: served::Reverse, runs_on: bus, trigger: {in: bus.wide}, writes: {out: bus.wide}, budget: 10us}
  shared: {class: served::Reverse, runs_on: pool, trigger: {in: bus.shared}, writes: {out: bus.shared}}
  private: {class: served::Return, runs_on: pool, trigger: truck.private, writes: truck.private}
  relay:
    class: served::Relay
    runs_on: truck
    period: 20ms
    reads: [truck.Pump, truck.Order, truck.LongOrder]
    writes: [truck.Report, truck.Echo]
    budget: 10us
  self_test:
    class: served::SelfTest
    runs_on: pool
    trigger: diagnostics.self_test
    period: 10ms
    writes: diagnostics.self_test

chains:
  through: {path: [bus.Level, scale, copy], deadline: 18ms}

diagnostics:
  channel: bus
  request: 0x7E0
  response: 0x7E8
  functional: 0x7DF
  session_timeout: 2s
  unlock: {function: served::key_for, delay: 1s}
  communication_control: {needs: extended, in_modes: driving}
  restart: unlocked
  operation_cycle: driving
  data:
    0xF190: {name: vin, text: "A \"quoted\" VIN 001"}
    0xF18C: {bytes: "00 FF 2A", read: extended}
    0x0101: {field: reading.level}
    0x0102: {field: reading.both}
    0x0103: {field: "reading.last[1]"}
    0x0201: {parameter: scale.factor, write: unlocked}
    0x0202: {parameter: scale.curve, write: {needs: extended, in_modes: parked}}
    0x0203: {parameter: scale.fixed}
    0x0204: {parameter: scale.enabled, write: always}
  routines:
    self_test: {id: 0x0301, within: 8s}
  faults:
    TooHigh: {code: 0x010000, debounce: 3, ageing: 2, snapshot: [reading.level, 0x0201], spn: 0x70054, fmi: 2, lamp: amber}
    Twice: {code: 0x020000, confirm: 2, spn: 85}
    Lost: {code: 0xC10000, when: bus.Level.timeout, debounce: 50ms}
    Corrupt: {code: 0xC20000, when: bus.Level.corrupt, debounce: 2}
    Off: {code: 0xC30000, when: truck.bus_off}
    Outside: {code: 0xC40000, when: outside.timeout}
    Late: {code: 0xC50000, when: copy.deadline}
    ChainLate: {code: 0xC60000, when: through.deadline}
    NoGpu: {code: 0xC70000, when: gpu.lost}

xcp: {channel: bus, command: 0x7F0, response: 0x7F1, measure: reading, calibrate: true}
