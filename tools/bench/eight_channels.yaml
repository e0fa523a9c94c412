# Eight channels on one core. Each checks and decodes its radar tracks, and forwards every frame to the next.
format: 1
name: eight_channels
x-channel: &channel
  dbc: ../../config/collision_warning/radar.dbc
  cpu: 0
  scans:
    tracks:
      messages: "Track{0..15}"
      counter: Counter
      protection: {method: sum, checksum: Checksum, include: [id, length], counter: Counter}
channels:
  c0: {<<: *channel, interface: can0}
  c1: {<<: *channel, interface: can1}
  c2: {<<: *channel, interface: can2}
  c3: {<<: *channel, interface: can3}
  c4: {<<: *channel, interface: can4}
  c5: {<<: *channel, interface: can5}
  c6: {<<: *channel, interface: can6}
  c7: {<<: *channel, interface: can7}
routes:
  r0: {from: c0, to: c1}
  r1: {from: c1, to: c2}
  r2: {from: c2, to: c3}
  r3: {from: c3, to: c4}
  r4: {from: c4, to: c5}
  r5: {from: c5, to: c6}
  r6: {from: c6, to: c7}
  r7: {from: c7, to: c0}
