#pragma once

#include <chrono>

#include "gen/system.hpp"

namespace probe {

struct Tell {
    static void run(gen::tell::Io& io) { io.status.send({static_cast<std::uint8_t>(io.shaky_status->state)}); }
};

/// Takes longer than a flood needs for its next frame.
struct Toil {
    static void run(gen::toil::Io& io) {
        while (std::chrono::steady_clock::now() < io.now() + std::chrono::milliseconds{10}) continue;
    }
};

struct Live {
    static void run(gen::live::Io& io) { io.alive.send({}); }
};

}  // namespace probe
