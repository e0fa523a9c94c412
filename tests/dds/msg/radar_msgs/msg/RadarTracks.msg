std_msgs/Header header
radar_msgs/RadarTrack[] tracks
