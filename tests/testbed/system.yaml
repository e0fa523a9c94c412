# One number goes every way through the runtime, and each way reports it in a message of its own.
format: 1
name: testbed
target: ./target.yaml

channels:
  bus:
    interface: can0
    dbc: bus.dbc
    priority: 45
    receive:
      Command: {timeout: 500ms}
      Awkward:
    transmit:
      Echo: {send: on_write, substitute: {Value: 9999}}
      Pooled:
      Squared:
      Sampled: {send: cyclic, period: 50ms}
      Heartbeat:
      Gathered:
      Guarded: {substitute: {Value: 9999}}

threads:
  control: {priority: 40}
  pinned_with_a_long_name: {priority: 10, cpu: 0}
  pinned_with_a_longer_name: {priority: 11, cpu: 0}

gpus:
  main: {backend: host, memory_pool: 1MiB}
gpu_groups:
  all: {members: [main]}

types:
  Number: {value: u32}
  Square: {of: Number, square: u64, total: u32}
  Block: {words: "u32[2][2048]"}

  Bulky: {number: Number, rest: "u32[1100]"}    # so that a device works on the slot itself
topics:
  number: {type: Number, depth: 128}
  copy: {type: Number, depth: 100}
  square: {type: Square, depth: 128}
  block: {type: Block}
  probe: {type: Bulky, depth: 64}
  guarded: {type: Bulky, depth: 64}
  spread: {type: Block, memory: device}
  gathered: {type: Number, depth: 64}
  outside: {type: Block, receive: wait, from: stranger, timeout: 300ms, priority: 20}
  weight: {type: Number, depth: 16}

tasks:
  capture:
    class: testbed::Capture
    runs_on: bus
    trigger: bus.Command
    writes: [number, copy, probe]
    budget: 1ms
    parameters: {throw_at: -1, allocate: false, probe: false, scale: 1.0, label: "say \"hi\"", pause: 0s}
  echo: {class: "testbed::EchoTask", runs_on: bus, trigger: number, writes: [bus.Echo], budget: 2ms}
  pooled: {class: "testbed::PoolTask", runs_on: pool, trigger: copy, writes: [bus.Pooled], budget: 4ms}
  multiply: {class: "testbed::Multiply", runs_on: main, dispatch: armed, trigger: copy, writes: [square], budget: 400us}
  report: {class: "testbed::Report", runs_on: control, trigger: square, writes: [bus.Squared]}
  sample: {class: "testbed::Sample", runs_on: pool, period: 20ms, reads: [number], writes: [bus.Sampled]}
  fill: {class: "testbed::Fill", runs_on: main, period: 100ms, writes: [block], budget: 1ms}

  guard: {class: "testbed::Guard", runs_on: main, dispatch: armed, trigger: probe, writes: [guarded], budget: 400us}
  announce: {class: "testbed::Announce", runs_on: control, trigger: guarded, writes: [bus.Guarded]}
  gather: {class: "testbed::Gather", runs_on: main, trigger: spread, reads: [number], writes: [gathered], budget: 100us}
  scatter: {class: "testbed::Scatter", runs_on: main, dispatch: resident, priority: high, trigger: probe, writes: [spread], budget: 200us}
  tell: {class: "testbed::Tell", runs_on: control, trigger: gathered, writes: [bus.Gathered]}
  weigh: {class: "testbed::Weigh", runs_on: main, dispatch: armed, in_flight: 2, trigger: outside, writes: [weight], budget: 400us}
  note: {class: "testbed::Note", runs_on: outside, trigger: weight}
chains:
  fused: {path: [bus.Command, capture, scatter, gather, tell]}
  outside: {path: [outside, weigh, note]}
  echo: {path: [bus.Command, capture, echo, bus.Echo]}
  gpu: {path: [bus.Command, capture, multiply, report]}
  sampled: {path: [bus.Command, capture, sample, bus.Sampled]}
