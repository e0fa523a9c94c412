#include "tools/ctl/doctor/overheads.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <future>

#include "src/core/period.hpp"
#include "src/rt/loop.hpp"
#include "src/rt/memory_lock.hpp"
#include "src/runtime/task/task_ports.hpp"
#include "src/support/text.hpp"
#include "tools/plan/plan.hpp"

namespace executor::ctl {
namespace {

using namespace std::chrono_literals;

/// A periodic task with no code, which also passes a datagram of a frame's size through the kernel.
class Probe final : public IRunnable {
public:
    Probe(Duration length, std::array<UniqueFd, 2> sockets) : length_{length}, sockets_{std::move(sockets)} {
        ports_.start(Time{}, {});
    }

    Time step() noexcept override {
        const Time woken = monotonic_now();
        if (release_ == never) end_ = (release_ = woken + 1ms) + length_;
        if (woken < release_) return release_;
        wake_up.record(woken - release_);

        const Time began = monotonic_now();
        if (ports_.begin(run_, began)) {
            run_.outputs[0].written = runtime::detail::Written::value;
            ports_.finish(run_, monotonic_now(), runtime::TaskPorts::Outcome::ran);
        }
        const Time ran = monotonic_now();
        task.record(ran - began);

        std::array<char, 16> bytes{};
        ::send(sockets_[0].get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        const Time sent = monotonic_now();
        ::recv(sockets_[1].get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        frame.record(std::max(sent - ran, monotonic_now() - sent));

        static_cast<void>(advance_releases(release_, 1ms, monotonic_now()));
        if (release_ < end_) return release_;
        if (!std::exchange(is_done_, true)) done.set_value();
        return never;
    }

    monitor::Latency wake_up;
    monitor::Latency task;
    monitor::Latency frame;
    std::promise<void> done;

private:
    static constexpr std::array<std::size_t, 1> outputs{0};
    static constexpr runtime::detail::TaskConfig config{.name = "probe", .period = 1us, .outputs = outputs};

    Duration length_;
    std::array<UniqueFd, 2> sockets_;
    std::array<std::shared_ptr<ipc::Topic>, 1> topics_{
        std::make_shared<ipc::Topic>(ipc::detail::TopicConfig{"probe", 256}, 0)};
    WakerRelay nobody_;
    runtime::TaskPorts ports_{config, topics_, {}, nobody_};
    runtime::Run run_{config};
    Time release_ = never;
    Time end_{};
    bool is_done_ = false;
};

}  // namespace

Result<std::string> measure_overheads(const model::System& system, Duration length) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return Error{"cannot make a socket: " + errno_text(errno)};
    const auto probe = std::make_unique<Probe>(length, std::array{UniqueFd{ends[0]}, UniqueFd{ends[1]}});
    const auto loop = rt::Loop::create("measure");
    EXECUTOR_TRY(loop);
    const int core = system.channels.empty() ? -1 : system.channels[0].cpu;
    if (core >= 0) EXECUTOR_TRY((*loop)->thread().set_affinity({&core, 1}));
    EXECUTOR_TRY((*loop)->thread().set_priority(plan::priority_limit(system)));
    EXECUTOR_TRY(rt::lock_memory());
    std::future<void> done = probe->done.get_future();
    (*loop)->start(*probe);
    done.wait();
    (*loop)->stop();

    const auto line = [](const char* key, const monitor::Latency& latency, Duration monitor::LatencySummary::*chosen) {
        const monitor::LatencySummary all = latency.summary();
        return fmt::format("  {}: {}us  # p50 {}, p99 {}, max {}\n", key,
                           std::chrono::ceil<std::chrono::microseconds>(all.*chosen).count(), format_duration(all.p50),
                           format_duration(all.p99), format_duration(all.max));
    };
    using Summary = monitor::LatencySummary;
    return fmt::format(
               "# From {} cycles of 1 ms. 'frame' is without the CAN driver, and 'gpu_launch' is not measured.\n"
               "overheads:\n  measured: true\n",
               probe->wake_up.summary().count) +
           line("wake_up", probe->wake_up, &Summary::max) + line("frame", probe->frame, &Summary::p99) +
           line("task", probe->task, &Summary::p99);
}

}  // namespace executor::ctl
