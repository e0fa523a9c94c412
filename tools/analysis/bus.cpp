#include "tools/analysis/bus.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "can/codec/frame_rules.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

class BusAnalysis {
public:
    BusAnalysis(std::span<Flow> flows, const Wire& wire)
        : flows_{flows}, depth_{wire.tx_depth}, bit_{can::time_of({1}, wire.bitrate)} {
        for (Flow& flow : flows) {
            flow.response = flow.time;
            if (flow.is_ours) our_last_key_ = std::max(our_last_key_, flow.last_key);
        }
        for (const Flow& flow : flows) {
            if (!flow.is_ours && flow.first_key > our_last_key_) below_ours_ = std::max(below_ours_, flow.time);
        }
    }

    /// A frame that has waited comes closer to its next, so each side's responses depend on the other's.
    void run() {
        constexpr int most_rounds = 100;
        for (int round = 0, changes = 1; std::exchange(changes, 0) > 0; ++round) {
            for (Flow& flow : flows_) {
                if (!flow.arrivals.is_known() || flow.response >= unbounded) continue;
                const Duration response = flow.is_ours ? of_ours(flow) : of_another_node(flow);
                if (response <= flow.response) continue;
                flow.response = round < most_rounds ? response : unbounded;
                ++changes;
            }
        }
    }

private:
    static Duration wait_of(const Flow& flow) {
        return flow.response >= unbounded ? unbounded : flow.response - flow.time;
    }

    [[nodiscard]] std::size_t most_queued(const Flow& flow) const {
        if (!flow.arrivals.is_known() || flow.response >= unbounded) return depth_;
        return std::min<std::size_t>(depth_, static_cast<std::size_t>(flow.arrivals.within(flow.response)));
    }

    /// With one frame in the controller at a time, another node's can start before the next is there.
    [[nodiscard]] Duration gap() const { return depth_ == 1 ? below_ours_ : 0ns; }

    Duration of_ours(const Flow& own) {
        const auto is_below = [&](const Flow& flow) {
            return flow.is_ours && &flow != &own && flow.last_key > own.last_key;
        };
        // Behind a lower frame of ours, it waits for every frame that beats that one.
        const bool can_be_inverted = own.first_key < our_last_key_;
        std::vector<Duration> ahead;
        Duration blocking = below_ours_;
        demands_.clear();
        for (const Flow& flow : flows_) {
            if (&flow == &own || (!flow.is_ours && flow.first_key > our_last_key_)) continue;
            const bool interferes = flow.arrivals.is_known() && (!flow.is_ours || flow.first_key <= own.last_key);
            if (interferes) {
                demands_.push_back({&flow.arrivals, flow.time + (flow.is_ours ? gap() : 0ns),
                                    !flow.is_ours && can_be_inverted ? wait_of(flow) : 0ns});
            }
            if (is_below(flow) || (flow.is_ours && !interferes)) {
                ahead.insert(ahead.end(), most_queued(flow), flow.time + gap());
            } else if (!interferes) {
                blocking = std::max(blocking, flow.time);
            }
        }
        const std::size_t count = std::min<std::size_t>(depth_, ahead.size());
        std::ranges::nth_element(ahead, ahead.begin() + static_cast<std::ptrdiff_t>(count), std::greater{});
        for (const Duration time : std::span{ahead}.first(count)) blocking += time;
        demands_.push_back({&own.arrivals, own.time + gap()});
        const Duration response = worst_response(demands_, {blocking, bit_});
        return response >= unbounded ? unbounded : response - gap();
    }

    Duration of_another_node(const Flow& own) {
        // Frames of ours that were held up then come in a bunch.
        const bool ours_can_bunch = own.last_key < our_last_key_ || depth_ == 1;
        Duration blocking{};
        demands_.clear();
        for (const Flow& flow : flows_) {
            if (&flow == &own) continue;
            const bool interferes = flow.arrivals.is_known() && flow.first_key <= own.last_key;
            if (interferes)
                demands_.push_back(
                    {&flow.arrivals, flow.time, flow.is_ours && ours_can_bunch && has_several_ ? wait_of(flow) : 0ns});
            if (!interferes || flow.last_key > own.last_key) blocking = std::max(blocking, flow.time);
        }
        demands_.push_back({&own.arrivals, own.time});
        return worst_response(demands_, {blocking, bit_});
    }

    std::span<Flow> flows_;
    unsigned depth_;
    Duration bit_;
    std::uint32_t our_last_key_ = 0;
    Duration below_ours_{};  // the longest frame that all of ours beat
    bool has_several_ = std::ranges::count(flows_, true, &Flow::is_ours) > 1 ||
                        std::ranges::any_of(flows_, [](const Flow& flow) { return flow.first_key != flow.last_key; });
    std::vector<Demand> demands_;
};

}  // namespace

Duration frame_time(const FrameShape& frame, const Wire& wire) {
    return can::time_of(can::bits_of(frame), wire.bitrate, wire.data_bitrate);
}

void analyse_bus(std::span<Flow> flows, const Wire& wire) { BusAnalysis{flows, wire}.run(); }

}  // namespace executor::analysis
