# yaml-language-server: $schema=system.schema.json
format: 1
name: starter
timing: prove

channels:
  vehicle:
    interface: can0
    bitrate: 500k
    dbc: vehicle.dbc
    cpu: 0
    receive:
      Speed: {timeout: 100ms}
    transmit:
      Overspeed: {send: on_write, substitute: {State: Unknown}}

tasks:
  watch:
    class: SpeedWatch
    runs_on: vehicle
    trigger: vehicle.Speed
    writes: [vehicle.Overspeed]
    budget: 20us
    parameters: {limit: 100.0}

chains:
  warning: {path: [vehicle.Speed, watch, vehicle.Overspeed], deadline: 5ms}
