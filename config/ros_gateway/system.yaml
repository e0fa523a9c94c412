# CAN to ROS 2 and back, with no C++: a node gets the speed and the radar's scans, and may send the warning.
format: 1
extends: ../collision_warning/system.yaml
name: ros_gateway

channels:
  radar:
    scans:
      tracks: {spin: null}
threads: null
gpus: null
types: null
topics: null
tasks: null
chains: null

dds:
  interface: eth0
  publish:
    vehicle.Speed: {name: /vehicle/speed}
    radar.tracks: {name: /radar/tracks}
  subscribe:
    vehicle.CollisionWarning: {name: /vehicle/warning, period: 50ms, timeout: 150ms}
