format: 1
extends: sender.yaml
name: bench_receiver
threads: null
tasks:
  write_small: null
  write_large: null
  read_small: {class: crossing::ReadSmall, runs_on: small, trigger: small, budget: 10us}
  read_large: {class: crossing::ReadLarge, runs_on: large, trigger: large, budget: 10us}
dds:
  publish: null
  subscribe:
    small: {name: /bench/small, period: 10ms, cpu: 1}
    large: {name: /bench/large, period: 33ms, cpu: 1}
