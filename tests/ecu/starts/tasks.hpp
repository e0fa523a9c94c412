#pragma once

#include "gen/system.hpp"

struct Counter {
    static void run(gen::count::Io& io) {
        io.log("start {}", io.starts.write().count = io.last_starts->count + 1);
        io.set_mode(gen::Mode::asleep);
    }
};
