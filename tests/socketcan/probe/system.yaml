# The channel 'shaky' suffers the faults, and 'sound' tells what its tasks see.
format: 1
name: fault_probe
channels:
  shaky:
    interface: vcan2
    dbc: probe.dbc
    priority: 45
    cpu: 1
    timestamps: hardware
    restart: {after: 300ms}
    receive: {Work: }
  sound:
    interface: vcan3
    dbc: probe.dbc
    priority: 46
    cpu: 0
    tx_depth: 1
    transmit: {Status: , Alive: }
routes:
  in: {from: shaky, to: sound, ids: 0x100}
  urgent: {from: sound, to: shaky, ids: 0x200, max_age: 1000s}
  calm: {from: sound, to: shaky, ids: 0x201, max_age: 1000s}
  fresh: {from: sound, to: shaky, ids: 0x1FF, max_age: 500ms}
threads:
  lowly: {priority: 10, cpu: 1}
tasks:
  tell: {class: probe::Tell, runs_on: shaky, trigger: shaky.status, writes: [sound.Status]}
  toil: {class: probe::Toil, runs_on: shaky, trigger: shaky.Work}
  live: {class: probe::Live, runs_on: lowly, period: 200ms, writes: [sound.Alive]}
