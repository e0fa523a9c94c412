#pragma once

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "gen/system.hpp"

namespace mirror {

inline std::uint64_t checksum(const executor::can::Frame& frame) {
    return 3U * frame.data[0] + 5U * frame.data[1] + 7U * frame.data[2] + 1;
}

class Answerer {
public:
    explicit Answerer(const gen::answer::Parameters& parameters) : flaws_{parameters} {}
    ~Answerer() { std::this_thread::sleep_for(flaws_.lingers); }

    void run(gen::answer::Io& io) {
        using namespace std::chrono_literals;
        if (!io.request.valid() || ++requests_ % flaws_.one_in != 0) return;
        if (requests_ <= flaws_.slow_runs) std::this_thread::sleep_for(1ms);
        const std::uint16_t value = io.request->value;
        if (std::exchange(last_, value) != value) misbehave(io, value);
        if (std::cmp_equal(value, flaws_.twice_at)) io.answer.send({});
        io.level.send({.value = std::cmp_equal(value, flaws_.nan_at) ? std::nan("") : value / 10.0});
        io.answer.send({.value = static_cast<std::uint16_t>(value + flaws_.add)});
        io.reading.write() = {.of = {{value}, {requests_}}, .level = 0.5F, .trend = {-1, 2}};
    }

private:
    void misbehave(const gen::answer::Io& io, std::uint16_t value) const {
        using namespace std::chrono_literals;
        for (std::uint32_t line = 0; line < flaws_.lines; ++line)
            io.log("{} is {:#x}, {:.2f} {} after {}", std::string_view{"the value"}, value, 0.5, line == 0, 1500us);
        if (flaws_.lines == 1) io.log("{} and {}", 1);
        if (std::cmp_equal(value, flaws_.throw_at)) throw std::runtime_error{"a bad request"};
        if (std::cmp_equal(value, flaws_.crash_at)) std::abort();
        if (std::cmp_equal(value, flaws_.exit_at)) std::exit(3);  // NOLINT(*-mt-unsafe)
        while (std::cmp_equal(value, flaws_.overflow_at)) *static_cast<volatile char*>(__builtin_alloca(1024)) = 0;
        if (std::cmp_equal(value, flaws_.touch_at)) {
            const std::vector<char> fresh(std::size_t{64} << 20U, 1);
            io.log("{}", *static_cast<const volatile char*>(fresh.data()) + 0);
        }
        if (!std::cmp_equal(value, flaws_.stall_at)) return;
        for (const auto end = std::chrono::steady_clock::now() + flaws_.stall_for;
             std::chrono::steady_clock::now() < end;) {
            if (!flaws_.spins) std::this_thread::sleep_until(end);
        }
    }

    gen::answer::Parameters flaws_;
    std::uint32_t requests_ = 0;
    std::uint16_t last_ = 0;
};

struct Submitter {
    static void run(gen::submit::Io& io) { io.job.write().value = io.bus_job->value; }
};

/// Adds one, and as the fallback, which is made second, a thousand.
struct Worker {
    void record(executor::gpu::Recorder& recorder, gen::work::Ports io) const {
        const auto* in = recorder.current(io.job);
        const auto* out = recorder.current(io.result);
        recorder.native([=, this] { (*out)->value = (*in)->value + (is_fallback ? 1000 : 1); });
    }

    static inline int instances = 0;
    bool is_fallback = ++instances == 2;
};

struct Reporter {
    static void run(gen::report::Io& io) {
        if (io.result.valid()) io.bus_result.send({.value = static_cast<std::uint16_t>(io.result->value)});
    }
};

class Watcher {
public:
    explicit Watcher(const gen::watch::Parameters& parameters) : throw_at_{parameters.throw_at} {}

    void run(gen::watch::Io& io) {
        if (std::cmp_less(io.outside->value, throw_at_) || throw_at_ < 0 || std::exchange(has_thrown_, true)) return;
        io.log("sample {} is too much", io.outside->value);
        throw std::runtime_error{"a bad sample"};
    }

private:
    std::int64_t throw_at_;
    bool has_thrown_ = false;
};

}  // namespace mirror
