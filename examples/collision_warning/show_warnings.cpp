// Prints each change of state among the CollisionWarning frames of a log.

#include <fmt/format.h>

#include <array>
#include <optional>
#include <utility>

#include "can/codec/log/log_file.hpp"
#include "gen/messages.hpp"
#include "src/support/exit_status.hpp"

namespace {

using gen::vehicle::CollisionWarning;

std::string shown(double value, const char* unit) {
    return value >= CollisionWarning{}.lead_distance ? "-" : fmt::format("{:.2f} {}", value, unit);
}

executor::Result<void> show(const char* path) {
    auto log = executor::can::LogReader::open(path);
    EXECUTOR_TRY(log);
    fmt::print("{:>9}  {:<9} {:>9} {:>18} {:>6}\n", "time", "State", "lead", "time to collision", "risk");
    std::optional<executor::Time> start;
    std::optional<std::uint8_t> state;
    while (true) {
        const auto entry = log->next();
        EXECUTOR_TRY(entry);
        if (!*entry) return {};
        const executor::can::Frame& frame = (*entry)->frame;
        if (frame.id != CollisionWarning::frame_id) continue;
        if (!start) start = frame.time;
        const auto message = CollisionWarning::decode(frame);
        if (std::exchange(state, message.state) == message.state) continue;
        constexpr std::array names{"clear", "WARNING", "degraded", "?"};
        fmt::print("{:7.2f} s  {:<9} {:>9} {:>18} {:6.2f}\n",
                   std::chrono::duration<double>{frame.time - *start}.count(), names[message.state],
                   shown(message.lead_distance, "m"), shown(message.time_to_collision, "s"), message.risk);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2 || argv[1][0] == '-') {
        return executor::complain({"name the log to read", "usage: show_warnings LOG"}, executor::exit_usage);
    }
    const auto shown = show(argv[1]);
    return shown ? executor::exit_fine : executor::complain(shown.error());
}
