#include "can/codec/log/candump.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/rig.hpp"

namespace executor::hil {
namespace {

class VirtualRig final : public IRig {
public:
    VirtualRig(const model::System& system, Program& program) : system_{system}, program_{program} {}

    Result<Duration> advance(std::span<const BusFrame> ours, Duration until, bool stops_at_frame,
                             std::vector<BusFrame>& seen) override {
        std::string orders;
        for (const BusFrame& each : ours)
            can::append_candump_line(orders, {system_.channels[each.channel].name, each.frame});
        program_.tell(orders + "until " + can::format_seconds(until) + (stops_at_frame ? " or frame\n" : "\n"));
        seen.insert(seen.end(), ours.begin(), ours.end());
        while (true) {
            const auto line = program_.listen();
            EXECUTOR_TRY(line);
            if (line->starts_with("at ")) return can::parse_seconds(line->substr(3));
            const auto entry = can::parse_candump_line(*line);
            if (!entry)
                return Error{"the program says '" + excerpt(*line) + "'", "use the executor-hil of its release"};
            const auto channel = find_channel(system_, entry->interface);
            EXECUTOR_TRY(channel);
            seen.push_back({*channel, entry->frame});
        }
    }

private:
    const model::System& system_;
    Program& program_;
};

}  // namespace

std::unique_ptr<IRig> make_virtual_rig(const model::System& system, Program& program) {
    return std::make_unique<VirtualRig>(system, program);
}

}  // namespace executor::hil
