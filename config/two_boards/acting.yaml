# The collision warning's second half, on the board that may send.
format: 1
extends: ../collision_warning/system.yaml
name: acting
board: cabin

channels:
  vehicle: {receive: null}
  radar: null
threads: null
gpus: null
topics: {scene: null, status: null}

dds:
  interface: eth0
  network_delay: 2ms
  subscribe:
    risk: {name: /fcw/risk, period: 50ms, timeout: 150ms, cpu: 1}

tasks:
  track: null
  predict: null
  health: null
  warn: {runs_on: risk}

chains:
  warning: {follows: sensing.estimate, path: [risk, warn, vehicle.CollisionWarning], deadline: 100ms}
