# Writes the time into a small sample and a large one. executor-bench-sender runs one task or the other.
format: 1
name: bench_sender
types:
  Small: {written: i64, number: u32, rest: "u8[52]"}
  Large: {written: i64, number: u32, rest: "u8[1048564]"}
threads:
  control: {priority: 40, cpu: 0}
topics:
  small: {type: Small}
  large: {type: Large}
tasks:
  write_small: {class: crossing::WriteSmall, runs_on: control, period: 10ms, writes: [small], budget: 10us}
  write_large: {class: crossing::WriteLarge, runs_on: control, period: 33333us, writes: [large], budget: 1ms}
dds:
  interface: lo
  domain: 77
  publish:
    small: {name: /bench/small}
    large: {name: /bench/large}
