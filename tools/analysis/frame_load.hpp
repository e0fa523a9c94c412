#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "tools/analysis/bus.hpp"

/// The time that many flows can take on their bus in a window. Threads: one at a time. Realtime: unsafe.
namespace executor::analysis {

inline constexpr Duration tick{1};

struct Frames {
    std::int64_t count = 0;
    Duration time{};

    friend Frames operator+(const Frames& left, const Frames& right) {
        return {left.count + right.count, plus(left.time, right.time)};
    }
};

/// The frames of many flows, merged by period and by jitter, which is rounded up to a 32nd of the period.
class Pile {
public:
    void add(const Flow& flow, Duration jitter) {
        has_no_bound_ = has_no_bound_ || jitter >= unbounded;
        // A pile that has become large merges more, to stay quick.
        const bool is_large = frames_.size() > 64;
        for (auto [period, own_jitter, count] : flow.arrivals.without_gap()) {
            if (is_large)
                period -= period % Duration{std::bit_floor(static_cast<std::uint64_t>(period.count()) | 16U) / 16};
            const Duration grain = period / (is_large ? 8 : 32) + tick;
            Frames& frames = frames_[{period, (plus(own_jitter, jitter) + grain - tick) / grain * grain}];
            frames = {frames.count + count, frames.time + count * flow.time};
        }
    }

    [[nodiscard]] Frames within(Duration window) const {
        Frames all{0, has_no_bound_ ? unbounded : Duration{}};
        for (const auto& [key, frames] : frames_) {
            const auto& [period, jitter] = key;
            const std::int64_t periods = std::min((window + jitter - tick) / period + 1, most_arrivals);
            all = all + Frames{periods * frames.count, times(periods, frames.time)};
        }
        return all;
    }

    [[nodiscard]] double share() const {
        double share = 0;
        for (const auto& [key, frames] : frames_) share += 1.0 * frames.time / key.first;
        return share;
    }

    [[nodiscard]] double per_second() const {
        double rate = 0;
        for (const auto& [key, frames] : frames_) rate += frames.count * std::chrono::duration<double>{1} / key.first;
        return rate;
    }

private:
    std::map<std::pair<Duration, Duration>, Frames> frames_;
    bool has_no_bound_ = false;
};

/// The same flows, as they are queued and as they come after waiting.
struct Piles {
    void add(const Flow& flow) {
        queued.add(flow, Duration{});
        bunched.add(flow, flow.wait());
    }
    [[nodiscard]] const Pile& operator[](bool have_waited) const { return have_waited ? bunched : queued; }

    Pile queued;
    Pile bunched;
};

[[nodiscard]] inline const Arrivals::Stream& cycle_of(const Flow& flow) { return flow.arrivals.streams[0]; }

/// Of two flows with offsets: `second` falls due this long after `first`, give or take whole steps.
struct Phase {
    Phase(const Flow& first, const Flow& second)
        : step{std::gcd(cycle_of(first).period.count(), cycle_of(second).period.count())},
          lead{((*second.offset - *first.offset) % step + step) % step} {}
    Duration step;
    Duration lead;
};

/// Cyclic flows of ours, which their offsets keep from all coming at once.
class Timetable {
public:
    void add(const Flow& flow) {
        flows_.push_back(&flow);
        leads_.emplace_back();
        for (std::size_t i = 0; i < flows_.size(); ++i) {
            leads_.back().push_back(Phase{flow, *flows_[i]}.lead);
            if (flows_[i] != &flow) leads_[i].push_back(Phase{*flows_[i], flow}.lead);
        }
    }

    /// One of them is the first to have fallen due.
    [[nodiscard]] Duration within(Duration window, bool have_waited) const {
        Duration late{};
        for (const Flow* flow : flows_)
            late = std::max(late, plus(cycle_of(*flow).jitter, have_waited ? flow->wait() : Duration{}));
        if (late >= unbounded) return unbounded;
        Duration most{};
        for (const std::vector<Duration>& leads : leads_) {
            Duration work{};
            for (std::size_t i = 0; i < flows_.size(); ++i) {
                const Duration left = window + late - leads[i];
                if (left > Duration{})
                    work = plus(work, times((left - tick) / cycle_of(*flows_[i]).period + 1, flows_[i]->time));
            }
            most = std::max(most, work);
        }
        return most;
    }

private:
    std::vector<const Flow*> flows_;
    std::vector<std::vector<Duration>> leads_;
};

}  // namespace executor::analysis
