#include <fmt/format.h>

#include <thread>

#include <executor/dds/detail/config.hpp>

#include "src/ros/wire_type.hpp"
#include "src/rt/this_thread.hpp"
#include "src/runtime/system/system.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/crossing/bare_cyclone.hpp"
#include "tools/bench/disturbance.hpp"

namespace executor::runtime::detail {
extern const SystemConfig receiving_system;
}

namespace executor::bench {
namespace {

std::string whole_seconds(Duration length) {
    return std::to_string(std::chrono::ceil<std::chrono::seconds>(length).count());
}

/// While it lasts no core sleeps, which otherwise costs more than DDS itself, and differs with each side's timers.
class AwakeCores {
public:
    AwakeCores() {
        for (int core = 0; core < 2; ++core) {
            threads_.emplace_back([core](const std::stop_token& stop) {
                rt::move_to({core});
                const sched_param none{};
                ::sched_setscheduler(0, SCHED_IDLE, &none);
                while (!stop.stop_requested()) std::this_thread::yield();
            });
        }
    }

private:
    std::vector<std::jthread> threads_;
};

void receive_as_a_system(Duration length, int cpu, crossing::Arrivals& arrivals) {
    // The sender has the RouDi.
    std::this_thread::sleep_for(std::chrono::milliseconds{500});
    runtime::Options options{runtime::detail::receiving_system};
    dds::detail::DdsConfig dds = *options.config.dds;
    dds.cpu = cpu;
    options.config.dds = &dds;
    options.duration = length;
    options.best_effort = true;
    crossing::arrivals = &arrivals;
    const auto system = runtime::System::create(options, [](const std::string&) {});
    if (!system) throw std::runtime_error{system.error().message};
    static_cast<void>((*system)->run([] { return false; }));
    crossing::arrivals = nullptr;
}

void receive_bare(Duration length, int cpu, std::size_t size, const rt::detail::ThreadConfig& thread,
                  crossing::Arrivals& arrivals) {
    const rt::OnCores inherited{cpu < 0 ? std::vector<int>{} : std::vector{cpu}};
    crossing::BareCyclone bare{static_cast<std::uint32_t>(size)};
    run_on_thread(thread, [&] { bare.read_for(length, arrivals); });
}

struct Crossing {
    const char* name = nullptr;
    std::size_t topic = 0;
    std::vector<Goal> goals{};
    bool is_pinned = false;  ///< at each end of both sides, DDS's threads have the core of the realtime one
    Duration shortest_turn = std::chrono::seconds{1};
};

/// From a realtime thread of one process to one of another. The two sides take many turns, since each start puts the
/// timers of the two processes in another phase, and that decides which cores are awake.
void report_crossing(const Crossing& row, Duration length, const Report& report) {
    constexpr std::ptrdiff_t warm_up = 10;
    const runtime::detail::SystemConfig& system = runtime::detail::receiving_system;
    const ipc::detail::TopicConfig& config = system.topics[row.topic];
    const rt::detail::ThreadConfig& reader = system.workers[*config.writer].thread;
    const int cpu = row.is_pinned ? reader.cpu : -1;
    std::array<crossing::Arrivals, 2> sides;
    take_turns(length, row.shortest_turn, [&](std::size_t index, Duration block) {
        const bool is_ours = index == 0;
        crossing::Arrivals arrivals;
        arrivals.delays.reserve(static_cast<std::size_t>(block / std::chrono::milliseconds{1}));
        Child sender{{"bin/executor-bench-peer", whole_seconds(block + std::chrono::seconds{1}),
                      is_ours ? "ours" : "bare", std::string{config.name}, row.is_pinned ? "pinned" : "free"}};
        if (is_ours) {
            receive_as_a_system(block, cpu, arrivals);
        } else {
            receive_bare(block, cpu, config.size, reader, arrivals);
        }
        if (!sender.succeeds() || std::ssize(arrivals.delays) <= warm_up)
            throw std::runtime_error{"too few samples came over DDS"};
        crossing::Arrivals& side = sides[index];
        side.delays.insert(side.delays.end(), arrivals.delays.begin() + warm_up, arrivals.delays.end());
        side.lost += arrivals.lost;
    });
    const auto& [ours, bare] = sides;
    const std::string note = fmt::format("reliable, over loopback; {}; {} samples with {} lost, against {} with {}",
                                         describe_cpu(), ours.delays.size(), ours.lost, bare.delays.size(), bare.lost);
    report_latency(report, {.name = row.name, .baseline_name = "bare Cyclone DDS", .note = note},
                   Comparison{summarise(ours.delays), summarise(bare.delays), ours.lost}, row.goals);
    report({fmt::format("{}, lost", row.name), "", "bare Cyclone DDS", "none", static_cast<double>(ours.lost),
            static_cast<double>(bare.lost), ours.lost == 0, note});
}

/// The tables that `dds` adds to a system, to publish what triggers the last task of its chain.
class Publishing {
public:
    explicit Publishing(const runtime::detail::SystemConfig& system)
        : config{system}, topics_{system.topics.begin(), system.topics.end()} {
        for (const runtime::detail::TaskConfig& task : config.tasks) {
            if (!task.links.empty()) endpoint_.topic = task.inputs[0];
        }
        ipc::detail::TopicConfig& topic = topics_[endpoint_.topic];
        topic.slots += ipc::detail::slots_for_reader(endpoint_.queue);
        endpoint_.type = topic.type.empty() ? "Message" : topic.type;
        endpoint_.size = topic.size;
        config.topics = topics_;
        config.dds = &dds_;
        config.features = {&feature_, 1};
    }
    Publishing(const Publishing&) = delete;
    Publishing& operator=(const Publishing&) = delete;

    [[nodiscard]] std::string type_name() const {
        return ros::WireType{ros::Layouts::in_package(dds_.package, config.fields).of(endpoint_.type, endpoint_.size)}
            .dds_name();
    }

    runtime::detail::SystemConfig config;

private:
    std::vector<ipc::detail::TopicConfig> topics_;
    dds::detail::EndpointConfig endpoint_{.name = "/bench/chain", .type = {}, .queue = 32};
    dds::detail::DdsConfig dds_{.interface = "lo",
                                .domain = crossing::BareCyclone::domain,
                                .package = "bench",
                                .publications = {&endpoint_, 1}};
    const runtime::detail::Feature* feature_ = &runtime::detail::bridging_dds;
};

Result<void> report_publishing(const Figure& figure, const runtime::detail::SystemConfig& system,
                               const Recording& drive, const Report& report) {
    const Publishing publishing{system};
    // A peer is on another board, so it does not get the chain's core.
    std::optional<rt::OnCores> elsewhere{rt::cores_other_than({system.workers[system.channels[0].worker].thread.cpu})};
    const Child reader{{"bin/executor-bench-peer", whole_seconds(3 * drive.length + std::chrono::seconds{30}), "read",
                        "rt/bench/chain", publishing.type_name()}};
    elsewhere.reset();
    report_disturbance(figure, drive, report, [&](bool publishes, Duration length) {
        return run_system(publishes ? publishing.config : system, {drive.log, length});
    });
    return {};
}

}  // namespace

Result<void> run_dds_suite(const Settings& settings, const Report& report) {
    const Duration length = settings.length / 4;
    const std::vector goals{at_most(&LatencySummary::p50, 1.25)};
    report_crossing({"64 bytes every 10 ms", 0, goals}, length, report);
    report_crossing({"64 bytes, DDS on each task's core", 0, goals, true}, length, report);
    {
        const AwakeCores awake;
        report_crossing({"64 bytes, cores 0 and 1 kept awake", 0, goals}, length, report);
    }
    report_crossing({.name = "1 MiB at 30 Hz", .topic = 1, .shortest_turn = std::chrono::seconds{5}}, length, report);
    return disturb_both_chains(
        {.name = "publishing", .baseline_name = "without DDS", .note = "each sample to a reliable reader on loopback"},
        settings, report, report_publishing);
}

}  // namespace executor::bench
