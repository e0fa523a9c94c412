#include "tools/analysis/workload.hpp"

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

// A window that holds more is as good as an overload.
constexpr std::int64_t most_arrivals = 1'000'000;
constexpr int most_steps = 2000;
constexpr std::int64_t most_jobs = 128;  // with more, the busy period stands in

std::int64_t periods_in(Duration window, Duration period) noexcept {
    return window <= period ? 1 : (window + period - 1ns) / period;
}

/// The least window, from `window` on, that holds `fixed` and all that comes in it or within `ahead` after it.
Duration settle(Duration window, Duration fixed, std::span<const Demand> demands, Duration ahead) {
    for (int step = 0; step < most_steps && window < unbounded / 64; ++step) {
        Duration work = fixed;
        for (const auto& [arrivals, cost, jitter] : demands) {
            if (jitter >= unbounded) return unbounded;
            const std::int64_t count = arrivals->within(window + ahead + jitter);
            if (cost > 0ns && (count > most_arrivals || count > unbounded / cost)) return unbounded;
            work = plus(work, count * cost);
        }
        if (work <= window) return window;
        window = work;
    }
    return unbounded;
}

}  // namespace

Arrivals Arrivals::every(Duration period) { return period > 0ns ? Arrivals{{{period}}} : Arrivals{}; }

std::int64_t Arrivals::within(Duration window) const noexcept {
    if (!is_known()) return 1;
    std::int64_t events = 0;
    for (const Stream& stream : streams) events += periods_in(window + stream.jitter, stream.period) * stream.count;
    return gap > 0ns ? std::min(events, periods_in(window + gap_jitter, gap)) : events;
}

Duration Arrivals::distance(std::int64_t later) const noexcept {
    if (!is_known()) return later == 0 ? 0ns : unbounded;
    if (within(1ns) > later) return 0ns;
    Duration too_short = 0ns;
    Duration enough = 1us;
    while (within(enough + 1ns) <= later) enough *= 2;
    while (enough - too_short > 1ns) {
        const Duration middle = too_short + (enough - too_short) / 2;
        (within(middle + 1ns) > later ? enough : too_short) = middle;
    }
    return enough;
}

Duration Arrivals::longest_pause() const noexcept {
    Duration pause = gap + gap_jitter;
    for (const Stream& stream : streams) pause = std::max(pause, stream.period + stream.jitter);
    return pause;
}

double Arrivals::per_second() const noexcept {
    double rate = 0;
    for (const Stream& stream : streams)
        rate += static_cast<double>(stream.count) * (1.0e9 / static_cast<double>(stream.period.count()));
    return gap > 0ns ? std::min(rate, 1.0e9 / static_cast<double>(gap.count())) : rate;
}

Arrivals Arrivals::delayed(Duration delay) const {
    Arrivals later = *this;
    if (delay >= unbounded) return later;
    for (Stream& stream : later.streams) stream.jitter = std::min(stream.jitter + delay, unbounded / 64);
    if (gap > 0ns) later.gap_jitter = std::min(gap_jitter + delay, unbounded / 64);
    return later;
}

void Arrivals::add(const Arrivals& other) {
    const bool is_paced = other.gap > 0ns && other.per_second() >= 1.0e9 / static_cast<double>(other.gap.count());
    const std::vector<Stream> paced{{other.gap, other.gap_jitter}};
    for (const Stream& stream : is_paced ? paced : other.streams) {
        const auto same = std::ranges::find(streams, stream.period, &Stream::period);
        if (same == streams.end()) {
            streams.push_back(stream);
        } else {
            *same = {stream.period, std::max(same->jitter, stream.jitter), same->count + stream.count};
        }
    }
    gap = gap_jitter = 0ns;
}

double Demand::share() const noexcept { return arrivals->per_second() * std::chrono::duration<double>{cost}.count(); }

Duration busy_period(std::span<const Demand> demands, Duration blocking) {
    double share = 0;
    for (const Demand& demand : demands) share += demand.share();
    return share > 1 + 1e-9 ? unbounded : settle(1ns, blocking, demands, 0ns);
}

Duration worst_response(std::span<const Demand> demands, const Service& service) {
    const Duration busy = busy_period(demands, service.blocking);
    if (busy >= unbounded) return unbounded;
    const auto& [arrivals, cost, jitter] = demands.back();
    const std::int64_t jobs = arrivals->within(busy + jitter);
    if (jobs > most_jobs) return busy;
    // What cannot be preempted is safe once it has begun.
    const Duration tail = service.arbitration > 0ns ? cost : 0ns;
    Duration worst{};
    Duration window{};
    for (std::int64_t job = 0; job < jobs; ++job) {
        const Duration fixed = service.blocking + (job + 1) * cost - tail;
        window = settle(std::max(window, fixed), fixed, demands.first(demands.size() - 1), service.arbitration);
        if (window >= unbounded) return unbounded;
        worst = std::max(worst, window + tail - std::max(arrivals->distance(job) - jitter, 0ns));
    }
    return worst;
}

}  // namespace executor::analysis
