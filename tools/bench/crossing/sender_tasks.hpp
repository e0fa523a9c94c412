#pragma once

#include "crossing.hpp"
#include "gen/system.hpp"

namespace crossing {

struct WriteSmall {
    void run(gen::write_small::Io& io) { stamp(io.small.write(), count); }
    std::uint32_t count = 0;
};

struct WriteLarge {
    void run(gen::write_large::Io& io) { stamp(io.large.write(), count); }
    std::uint32_t count = 0;
};

}  // namespace crossing
