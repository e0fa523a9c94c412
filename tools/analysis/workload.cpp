#include "tools/analysis/workload.hpp"

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

constexpr int most_steps = 2000;
constexpr std::int64_t most_jobs = 128;  // with more, the busy period stands in

std::int64_t periods_in(Duration window, Duration period) noexcept {
    return window <= period ? 1 : (window + period - 1ns) / period;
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
    if (streams.size() == 1 && gap == 0ns) return later / streams[0].count * streams[0].period - streams[0].jitter;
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
    Duration pause{};
    for (const Stream& stream : streams) pause = std::max(pause, stream.period + stream.jitter);
    return pause;
}

Duration Arrivals::longest_period() const noexcept {
    return is_known() ? std::ranges::max(streams, {}, &Stream::period).period : 0ns;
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

std::vector<Arrivals::Stream> Arrivals::without_gap() const {
    const bool is_paced = gap > 0ns && per_second() >= 1.0e9 / static_cast<double>(gap.count());
    return is_paced ? std::vector<Stream>{{gap, gap_jitter}} : streams;
}

void Arrivals::add(const Arrivals& other) {
    for (const Stream& stream : other.without_gap()) {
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

std::int64_t Demand::jobs_within(Duration window) const noexcept {
    return window >= unbounded || jitter >= unbounded ? most_arrivals : arrivals->within(window + jitter);
}

Duration times(std::int64_t count, Duration cost) noexcept {
    Duration::rep product = 0;
    const bool is_too_much =
        __builtin_mul_overflow(count, cost.count(), &product) || (count >= most_arrivals && cost > 0ns);
    return is_too_much ? unbounded : std::min(Duration{product}, unbounded);
}

Duration settle(Duration fixed, const Work& work, Duration from) {
    Duration window = std::max(fixed, from);
    for (int step = 0; step < most_steps && window < unbounded / 64; ++step) {
        const Duration needed = plus(fixed, work ? work(window) : 0ns);
        if (needed <= window) return window;
        window = needed;
    }
    return unbounded;
}

Duration busy_period(const Demand& own, const Service& service) {
    if (own.share() + service.share > 1 + 1e-9) return unbounded;
    return settle(service.blocking, [&](Duration window) {
        return plus(own.within(window), service.others ? service.others(window) : 0ns);
    });
}

Duration worst_response(const Demand& own, const Service& service) {
    const Duration busy = busy_period(own, service);
    if (busy >= unbounded) return unbounded;
    const std::int64_t jobs = own.jobs_within(busy);
    if (jobs > most_jobs) return busy;
    // What cannot be preempted is safe once it has begun.
    const Duration tail = service.arbitration > 0ns ? own.cost : 0ns;
    const Work ahead = [&](Duration window) {
        return service.others ? service.others(window + service.arbitration) : 0ns;
    };
    Duration worst{};
    Duration window{};
    for (std::int64_t job = 0; job < jobs; ++job) {
        window = settle(service.blocking + (job + 1) * own.cost - tail, ahead, window);
        if (window >= unbounded) return unbounded;
        worst = std::max(worst, window + tail - std::max(own.arrivals->distance(job) - own.jitter, 0ns));
    }
    return worst;
}

}  // namespace executor::analysis
