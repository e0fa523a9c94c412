#pragma once

#include "gen/system.hpp"

namespace relay {

struct CopyImu {
    static void run(gen::imu::Io& io) {
        if (io.imu_in.valid()) io.imu_out.write() = *io.imu_in;
    }
};

struct CopyPicture {
    static void run(gen::picture::Io& io) { io.picture_out.write() = *io.picture_in; }
};

/// Uses a message's sequence, string and constants.
struct Classify {
    static void run(gen::tracks::Io& io) {
        Tracks& tracks = io.tracks_out.write() = *io.tracks_in;
        if (tracks.header.frame_id == "radar") tracks.header.frame_id.assign("car");
        for (auto& track : tracks.tracks) track.classification = track.dynamic;
    }
};

/// Says how old each sample was.
struct Age {
    void run(gen::count::Io& io) {
        if (!io.count_in.valid()) return;
        const auto age = (io.now() - io.count_in.last_frame()) / std::chrono::milliseconds{1};
        io.count_out.write() = {io.count_in->number, static_cast<std::uint32_t>(age)};
        if (first == 0) first = io.count_in->number;
        io.first.write() = {first, 0};
    }

    std::uint32_t first = 0;
};

}  // namespace relay
