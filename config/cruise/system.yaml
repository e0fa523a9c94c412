# Adaptive cruise control with emergency braking, from two radars.
format: 1
name: cruise
timing: prove
modes: [asleep, ready, cruising, fault]

x-awake: &awake [ready, cruising, fault]
x-radar: &radar
  bitrate: 500k
  dbc: radar.dbc
  listen_only: true
  cpu: 1
  scans:
    tracks: {messages: "Track{0..3}", within: 20ms, timeout: 150ms, in_modes: *awake}

channels:
  long_range: {<<: *radar, interface: can1}
  short_range: {<<: *radar, interface: can2}
  vehicle:
    interface: can0
    bitrate: 500k
    dbc: vehicle.dbc
    cpu: 0
    receive:
      Ignition:
        switches:
          - {signal: State, is: Run, from: asleep, to: ready}
          - {signal: State, is: Stop, to: asleep}
      Speed: {timeout: 100ms, in_modes: *awake}
      Driver: {timeout: 200ms, in_modes: *awake}
    transmit:
      AccelRequest:
        in_modes: cruising
        send: on_write
        max_age: 60ms
        substitute: {Active: 0}
        protection: {method: e2e_p11, data_id: 0x90}
      BrakeRequest:
        in_modes: [ready, cruising]
        protection: {method: e2e_p11, data_id: 0x80}
      Display:
        in_modes: *awake
        period: 100ms
        max_age: 300ms
        initial: {State: Starting}
        substitute: {State: Fault}

types:
  Lead: {is_present: u8, distance: f64, closing_speed: f64}
  Settings: {set_speed: f64, time_gap: f64}

topics:
  far_lead: {type: Lead}
  near_lead: {type: Lead}
  lead: {type: Lead}
  settings: {type: Settings, persist: {every: 10s}}

tasks:
  far:
    class: acc::Tracker
    runs_on: long_range
    in_modes: *awake
    trigger: {tracks: long_range.tracks}
    writes: {lead: far_lead}
    budget: 20us
    parameters: {half_lane: 1.5, nearest: 10.0}
  near:
    class: acc::Tracker
    runs_on: short_range
    in_modes: *awake
    trigger: {tracks: short_range.tracks}
    writes: {lead: near_lead}
    budget: 20us
    parameters: {half_lane: 1.2, nearest: 0.5}
  fuse:
    class: acc::Fusion
    runs_on: vehicle
    in_modes: *awake
    trigger: [far_lead, near_lead]
    writes: [lead]
    budget: 10us
  brake:
    class: acc::EmergencyBrake
    runs_on: vehicle
    in_modes: [ready, cruising]
    trigger: lead
    writes: {request: vehicle.BrakeRequest}
    budget: 10us
    parameters:
      ttc: {value: 1.2, min: 0.5, max: 3.0, unit: s, live: true}
      deceleration: {value: 8.0, min: 3.0, max: 10.0, unit: m/s^2}
  follow:
    class: acc::Follower
    runs_on: vehicle
    in_modes: cruising
    period: 20ms
    reads: [vehicle.Speed, lead, settings]
    writes: {request: vehicle.AccelRequest}
    budget: 20us
    parameters:
      # By speed in km/h: the acceleration for each m/s that is missing.
      gain: {at: [0, 50, 120], values: [0.8, 0.5, 0.3], min: 0.1, max: 1.5, unit: 1/s, live: true}
      standstill_gap: {value: 4.0, min: 2.0, max: 10.0, unit: m, live: true}
  supervise:
    class: acc::Supervisor
    runs_on: vehicle
    in_modes: *awake
    trigger: vehicle.Driver
    reads: [vehicle.Speed, lead, settings]
    writes: [settings, vehicle.Display]
    budget: 10us

chains:
  emergency: {path: [short_range.tracks, near, fuse, brake, vehicle.BrakeRequest], deadline: 10ms}

diagnostics:
  channel: vehicle
  request: 0x7E4
  response: 0x7EC
  functional: 0x7DF
  padding: 0xAA
  unlock: {function: acc::key_for_seed}
  data:
    0xF190: {name: vin, text: "EXAMPLE0000000001"}
    0x0101: {field: lead.distance}
    0x0102: {field: settings.set_speed}
    0x0201: {parameter: brake.ttc, write: {needs: unlocked, in_modes: [asleep, ready]}}
    0x0202: {parameter: follow.gain, write: unlocked}
  operation_cycle: *awake
  faults:
    SpeedLost: {code: 0xC12100, when: vehicle.Speed.timeout, snapshot: [settings.set_speed]}
    LongRangeLost: {code: 0xC23500, when: long_range.tracks.timeout}
    ShortRangeLost: {code: 0xC23600, when: short_range.tracks.timeout}
    BusOff: {code: 0xC07300, when: vehicle.bus_off}
    ButtonStuck: {code: 0x056523, debounce: 10s}

xcp: {channel: vehicle, command: 0x7F0, response: 0x7F1, measure: [lead, settings], calibrate: unlocked}
