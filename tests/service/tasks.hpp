#pragma once

#include <algorithm>

#include "gen/system.hpp"
#include "served_kernels.h"

namespace served {

inline std::uint16_t key_for(std::uint16_t seed) { return seed ^ 0x1234U; }

struct Scale {
    static void run(gen::scale::Io& io) {
        if (!io.level.valid()) return;
        const std::uint8_t level = io.level->value;
        const double scaled = level * io.parameters().factor;
        Reading& reading = io.reading.write() = {.level = level, .scaled = scaled, .last = {}, .both = {level, -2}};
        for (int i = 0; i < level; ++i) reading.last.push_back(level);
        io.scaled.send({.value = static_cast<std::uint16_t>(scaled)});
        io.faults.too_high.report(level > 200);
        io.faults.twice.report(level == 199);
    }
};

struct Copy {
    static void record(executor::gpu::Recorder& recorder, gen::copy::Ports& ports) {
        recorder.launch(kernels::copy_level, {1}, ports.reading, ports.copied);
    }
};

struct Reverse {
    static void run(auto& io) {
        auto& out = io.out.write() = *io.in;
        std::ranges::reverse(out);
    }
};

struct Return {
    static void run(gen::private_::Io& io) { io.private_out.write() = *io.private_in; }
};

struct Relay {
    static void run(gen::relay::Io& io) {
        io.report.send({.speed = io.pump->speed, .serial = io.pump->serial});
        io.echo.send({.value = io.order->value, .long_ = io.long_order->value});
    }
};

/// Its argument is the time to take, in tenths of a second. With none, it refuses.
class SelfTest {
public:
    void run(gen::self_test::Io& io) {
        if (io.self_test_in.fresh() && io.self_test_in->data.empty()) io.self_test_out.write().refusal = 0x24;
        if (io.self_test_in.fresh() && !io.self_test_in->data.empty())
            done_at_ = io.now() + io.self_test_in->data[0] * std::chrono::milliseconds{100};
        if (io.now() < done_at_) return;
        io.self_test_out.write().data.push_back(io.self_test_in->action);
        done_at_ = executor::Time::max();
    }

private:
    executor::Time done_at_ = executor::Time::max();
};

}  // namespace served
