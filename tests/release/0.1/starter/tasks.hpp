#pragma once

#include "gen/system.hpp"

struct SpeedWatch {
    explicit SpeedWatch(const gen::watch::Parameters& parameters) : limit{parameters.limit} {}

    // Realtime code: no allocation, no locks, no printing.
    void run(gen::watch::Io& io) const {
        if (!io.speed.valid()) return;  // the substitute goes out
        using State = gen::vehicle::Overspeed::State;
        io.overspeed.send({.state = io.speed->speed > limit ? State::too_fast : State::fine});
    }

    double limit;
};
