# The collision warning's first half, on the board with the radar and the GPU.
format: 1
extends: ../collision_warning/system.yaml
name: sensing
board: front

channels:
  vehicle: {transmit: null, listen_only: true}

tasks:
  warn: null

dds:
  interface: eth0
  publish:
    risk: {name: /fcw/risk}

chains:
  warning: null
  estimate: {path: [radar.tracks, track, predict]}
