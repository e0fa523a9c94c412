# A gateway with no C++: the car's bus and the radar's bus, each onto a third for a logger or a prototype.
format: 1
name: gateway

channels:
  vehicle: {interface: can0, bitrate: 500000, priority: 45, listen_only: true}
  radar: {interface: can1, bitrate: 500000, priority: 44, listen_only: true}
  private: {interface: can2, bitrate: 1000000, priority: 43}

routes:
  chassis: {from: vehicle, to: private, ids: 0x000..0x3FF, queue: 256}
  body: {from: vehicle, to: private, ids: 0x400..0x6FF, min_gap: 10ms, burst: 32}
  # The two buses use some of the same ids.
  tracks: {from: radar, to: private, ids: 0x210..0x22F, new_id: 0x710, queue: 256}
