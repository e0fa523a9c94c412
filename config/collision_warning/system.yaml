# Forward collision warning: 16 radar tracks in, a risk estimate on the GPU, one warning frame out.
format: 1
name: collision_warning
target: x86-generic

channels:
  vehicle:
    interface: can0
    bitrate: 500000
    dbc: vehicle.dbc
    priority: 45
    cpu: 1
    receive:
      Speed: {timeout: 100ms, protection: {method: sum, checksum: Checksum, include: [id, length]}}
    transmit:
      CollisionWarning:
        send: on_write
        period: 100ms
        min_gap: 10ms
        max_age: 150ms
        substitute: {State: 2}
        protection: {method: e2e_p11, data_id: 0x2F0, checksum: Checksum, counter: Counter}
  radar:
    interface: can1
    bitrate: 500000
    dbc: radar.dbc
    priority: 44
    cpu: 1
    listen_only: true
    scans:
      tracks:
        messages: "Track{0..15}"
        counter: Counter
        within: 30ms
        spin: 15ms
        incomplete: invalid
        protection: {method: sum, checksum: Checksum, include: [id, length], counter: Counter}

threads:
  control: {priority: 40, cpu: 0}

pool: {threads: 2, queue: 256}

gpus:
  main: {backend: [cuda, opencl, host], device: 0, memory_pool: 16MiB, priority: 30, cpu: 0}

types:
  # The first `count` tracks: metres ahead, metres to the right, and relative to this car, m/s and tenths of m/s^2.
  Scene: {speed: f32, count: u32, x: "f32[16]", y: "f32[16]", vx: "f32[16]", braking: "u8[16]"}
  Risk: {lead_distance: f32, time_to_collision: f32, highest: f32}
  Status: {radar_ok: u8, speed_ok: u8}

topics:
  scene: {type: Scene, depth: 4}
  risk: {type: Risk, depth: 4}
  status: {type: Status}

tasks:
  track:
    class: fcw::Tracker
    runs_on: radar
    trigger: radar.tracks
    reads: [vehicle.Speed]
    writes: [scene]
    budget: 30us
  predict:
    class: fcw::Predictor
    runs_on: main
    dispatch: armed
    trigger: scene
    writes: [risk]
    budget: {cuda: 200us, opencl: 15ms, host: 15ms}
    deadline: 30ms
    parameters: {futures: 8192}
  warn:
    class: fcw::Warner
    runs_on: radar
    trigger: risk
    writes: [vehicle.CollisionWarning]
    budget: 10us
    parameters: {warn_above: 0.5, clear_below: 0.3}
  health:
    class: fcw::Health
    runs_on: control
    period: 10ms
    reads: [radar.tracks, vehicle.Speed]
    writes: [status]
    budget: 50us

chains:
  warning: {path: [radar.tracks, track, predict, warn, vehicle.CollisionWarning], deadline: 100ms}
