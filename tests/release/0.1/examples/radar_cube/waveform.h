#pragma once

// What the radar's chirps give: 128 m of range, and speeds from -32 to 31.5 m/s.
#define RADAR_CHANNELS 4U
#define RADAR_CHIRPS 128U
#define RADAR_SAMPLES 256U
#define RADAR_METRES_PER_BIN 0.5F
#define RADAR_SPEED_PER_BIN 0.5F
#define RADAR_TURN 6.283185307F
