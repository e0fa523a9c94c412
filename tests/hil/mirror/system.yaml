# Answers each request with its value. Its parameters break it in many ways.
format: 1
name: mirror
timing: warn
watchdog: {stuck_after: 700ms}
channels:
  bus:
    interface: can0
    bitrate: 500k
    fd: false
    dbc: bus.dbc
    receive:
      Request: {timeout: 50ms, protection: {method: function, function: mirror::checksum, checksum: Checksum, counter: Counter}}
      Job:
      Paged:
    transmit:
      Answer: {substitute: {Value: 65535}, protection: {method: e2e_p11, data_id: 7, checksum: Checksum, counter: Counter}}
      Result: {substitute: {Value: 65535}}
      Beat: {period: 50ms}
      Level: {period: 20ms, max_age: 30ms}
gpus:
  main: {backend: host, memory_pool: 1MiB}
types:
  Number: {value: u32}
  Reading: {of: "Number[2]", level: f32, trend: "i8[10]"}
topics:
  reading: {type: Reading}
  job: {type: Number}
  result: {type: Number}
  outside: {type: Number, receive: wait, from: stranger, depth: 16}
tasks:
  answer:
    class: mirror::Answerer
    runs_on: bus
    trigger: bus.Request
    writes: [bus.Answer, reading, bus.Level]
    budget: 100us
    deadline: 200ms
    parameters:
      {add: 0, one_in: 1, throw_at: -1, crash_at: -1, overflow_at: -1, touch_at: -1, lines: 0, slow_runs: 0,
       stall_at: -1, stall_for: 250ms, spins: false, exit_at: -1, nan_at: -1, twice_at: -1, lingers: 0ms}
  submit: {class: mirror::Submitter, runs_on: bus, trigger: bus.Job, writes: [job], budget: 10us}
  work: {class: mirror::Worker, runs_on: main, trigger: job, writes: [result], budget: {host: 20ms}, deadline: 100ms, fallback: host}
  report: {class: mirror::Reporter, runs_on: bus, trigger: result, writes: [bus.Result], budget: 10us}
  watch: {class: mirror::Watcher, runs_on: outside, trigger: outside, parameters: {throw_at: -1}}
chains:
  job: {path: [bus.Job, submit, work, report, bus.Result]}
