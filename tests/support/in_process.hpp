#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "src/runtime/system/system.hpp"
#include "tests/support/process.hpp"

/// Runs the system whose tables are linked into this test program.
namespace executor::test {

/// Replays `log` on the host backend, and records what is sent.
inline runtime::Options replaying(const std::string& log, const std::string& sent) {
    runtime::Options options{runtime::detail::generated_system};
    options.replay = log;
    options.record_sent = sent;
    options.backend = gpu::GpuBackend::HOST;
    options.best_effort = true;
    return options;
}

inline std::unique_ptr<runtime::System> create(const runtime::Options& options) {
    return must(runtime::System::create(options, [](const std::string&) {}));
}

inline runtime::Stats run_to_end(runtime::System& system) {
    auto outcome = system.run([] { return false; });
    if (!outcome.errors.empty()) throw std::runtime_error{outcome.errors[0].report()};
    return std::move(outcome.stats);
}

template <class Row>
const Row& named(const std::vector<Row>& rows, const std::string& name) {
    return rows.at(static_cast<std::size_t>(std::ranges::find(rows, name, &Row::name) - rows.begin()));
}

template <class Message>
struct Timed : Message {
    Time time;
};

template <class Message>
std::vector<Timed<Message>> read_messages(const std::string& log) {
    std::vector<Timed<Message>> messages;
    for (const can::Frame& frame : read_frames(log)) {
        if (frame.id == Message::frame_id) messages.push_back({Message::decode(frame), frame.time});
    }
    return messages;
}

}  // namespace executor::test
