# Counts its own starts, and then has nothing to do.
format: 1
name: starts
modes: [counting, asleep]
threads:
  control: {}
types:
  Starts: {count: u32}
topics:
  starts: {type: Starts, persist: {every: 1s}}
tasks:
  count: {class: Counter, runs_on: control, in_modes: counting, period: 10ms, reads: starts, writes: starts}
