# Publishes what it subscribes to. The files in msg have the fields of ROS 2's messages of those names.
format: 1
name: relay
timing: warn

types:
  Imu: {ros: sensor_msgs/msg/Imu, search: [msg], bounds: {header.frame_id: 8}}
  Tracks: {ros: radar_msgs/msg/RadarTracks, search: [msg], bounds: {header.frame_id: 8, tracks: 3}}
  Count: {number: u32, age_ms: u32}
  Picture: {pixels: "u8[1048576]"}

topics:
  imu_in: {type: Imu}
  imu_out: {type: Imu}
  tracks_in: {type: Tracks}
  tracks_out: {type: Tracks}
  count_in: {type: Count}
  count_out: {type: Count}
  picture_in: {type: Picture}
  picture_out: {type: Picture}
  first: {type: Count}

dds:
  interface: lo
  cpu: 0
  subscribe:
    imu_in: {name: /in/imu, timeout: 500ms}
    tracks_in: {name: /in/tracks, reliability: best_effort}
    count_in: {name: /in/count, period: 10ms, timeout: 1s, depth: 4}
    picture_in: {name: /in/picture, period: 33ms}
  publish:
    imu_out: {name: /out/imu}
    tracks_out: {name: /out/tracks, reliability: best_effort}
    count_out: {name: /out/count, depth: 100}
    picture_out: {name: /out/picture}
    first: {name: /out/first, durability: transient_local, depth: 1}

tasks:
  imu: {class: relay::CopyImu, runs_on: imu_in, trigger: imu_in, writes: [imu_out], budget: 1ms}
  tracks: {class: relay::Classify, runs_on: tracks_in, trigger: tracks_in, writes: [tracks_out], budget: 1ms}
  count: {class: relay::Age, runs_on: count_in, trigger: count_in, writes: [count_out, first], budget: 1ms}
  picture: {class: relay::CopyPicture, runs_on: picture_in, trigger: picture_in, writes: [picture_out], budget: 5ms}
