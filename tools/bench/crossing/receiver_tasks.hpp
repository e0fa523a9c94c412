#pragma once

#include "crossing.hpp"
#include "gen/system.hpp"

namespace crossing {

struct ReadSmall {
    static void run(gen::read_small::Io& io) { arrivals->add(*io.small); }
};

struct ReadLarge {
    static void run(gen::read_large::Io& io) { arrivals->add(*io.large); }
};

}  // namespace crossing
