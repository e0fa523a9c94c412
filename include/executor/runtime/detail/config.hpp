#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <executor/channel/detail/config.hpp>
#include <executor/gpu/stage.hpp>
#include <executor/ipc/detail/config.hpp>
#include <executor/rt/detail/config.hpp>
#include <executor/runtime/detail/cells.hpp>
#include <executor/runtime/detail/parameter.hpp>

namespace executor::dds::detail {
struct DdsConfig;
}

/// The constant tables that executor-gen writes. Indices refer to the lists of SystemConfig.
namespace executor::runtime::detail {

using executor::detail::every_mode;
using executor::detail::ModeSet;
using ipc::detail::FieldConfig;

/// What steps channels and tasks.
struct WorkerConfig {
    enum class Kind : std::uint8_t {
        channel,
        thread,
        gpu,     ///< calls the driver
        pooled,  ///< a task that takes turns on the pool, with no thread of its own
        starter  ///< starts a GPU's stages and keeps their deadlines, where no other thread does
    };

    std::string_view name;
    Kind kind = Kind::thread;
    rt::detail::ThreadConfig thread{};
    bool follows_modes = false;  ///< a switch wakes it
};

struct GpuConfig {
    std::string_view name;
    std::size_t worker = 0;
    std::span<const gpu::GpuBackend> backends;
    std::optional<gpu::GpuBackend> required{};  ///< on real buses
    int device = 0;
    std::size_t memory_pool = 0;
    gpu::DeviceType type = gpu::DeviceType::Any;
    std::string_view vendor{};
    std::string_view device_name{};
    std::string_view program_cache{};
};

struct GpuGroupConfig {
    std::string_view name;
    std::span<const std::size_t> members;  ///< GPUs
};

/// What the target draws for a job.
struct PowerConfig {
    std::string_view processor;  ///< "cpu", or a backend's name
    double watts = 0;
};

/// How long to sleep before asking again a device that has worked for `waited`.
constexpr Duration polling_pause(Duration waited) noexcept {
    return std::clamp<Duration>(waited / 16, std::chrono::microseconds{20}, std::chrono::milliseconds{1});
}

/// The same for one that tells when it is done, and is only asked whether it is lost.
inline constexpr Duration checking_pause = std::chrono::milliseconds{5};

/// How a stage runs with one backend.
struct StageOnBackend {
    gpu::GpuBackend backend{};
    Duration budget{};              ///< zero: not judged
    bool starter_spins = false;     ///< for the result, within the budget
    bool gpu_thread_spins = false;  ///< for one that the starter has left to it
};

/// A backend that is not listed runs no stages, and gets the first row.
constexpr const StageOnBackend& on_backend(std::span<const StageOnBackend> rows, gpu::GpuBackend backend) noexcept {
    const auto row = std::ranges::find(rows, backend, &StageOnBackend::backend);
    return row != rows.end() ? *row : rows.front();
}

/// The task that writes a stage's trigger on its starter's thread, and so may ring it before the sample is committed.
struct Feeder {
    std::size_t task = 0;
    std::size_t output = 0;  ///< among its outputs
};

/// A task's part in a chain.
struct ChainLink {
    std::size_t chain = 0;
    std::optional<std::size_t> input{};  ///< among the task's inputs; none: the chain starts at the task's release
    bool ends = false;
    std::size_t next = 0;  ///< unless it ends, the topic in which it goes on
};

/// How a task reads one of its inputs.
struct ReadConfig {
    std::size_t history = 0;
    Duration max_age{};
    bool is_own = false;  ///< its live parameters or its state, which are always valid and have no time
};

/// How it writes one of its outputs.
struct WriteConfig {
    std::uint32_t frames = 0;     ///< of a queued message, the most in one run
    bool is_state = false;        ///< a run that has no result leaves it as it was
    bool must_be_finite = false;  ///< a network's floats; one that is not makes all the run's outputs invalid
};

/// The topic that brings a task its live parameters.
struct LiveConfig {
    std::size_t topic = 0;
    void (*fill)(Values, void* sample) = nullptr;
};

struct TaskConfig {
    std::string_view name;
    std::size_t worker = 0;         ///< of a stage, its GPU's
    Duration period{};              ///< zero: the first input triggers it
    std::size_t more_triggers = 0;  ///< besides that one or the period; they are the next inputs
    ModeSet modes = every_mode;
    std::span<const std::size_t> inputs{};   ///< topics
    std::span<const std::size_t> outputs{};  ///< topics
    std::span<const ReadConfig> reads{};     ///< none, or one for each input
    std::span<const WriteConfig> writes{};   ///< none, or one for each output
    Duration budget{};                       ///< zero: not judged
    Duration deadline{};                     ///< zero: not judged
    bool drops_newest = false;               ///< or else the oldest, when its trigger's queue is full
    bool is_unprompted = false;              ///< it runs on a channel, but not because of that channel's frames
    std::optional<std::size_t> on_gpu{};     ///< only a stage has this, and what follows up to `parameters`
    std::size_t starter = 0;                 ///< the worker that rings it and keeps its deadline
    std::optional<Feeder> feeder{};
    std::span<const StageOnBackend> backends{};
    rt::detail::ThreadConfig host_thread{};  ///< plays the device on the host backend
    rt::detail::ThreadConfig fallback_thread{};
    gpu::detail::Dispatch dispatch = gpu::detail::Dispatch::launch;
    std::uint32_t in_flight = 1;
    int priority = 3;  ///< of a stage on its device, as for the run-time API's jobs
    unsigned reserve_sms = 0;
    /// Stages that run after this one in its pass, and the topics between. The ports and budgets above are the pass's.
    std::span<const std::size_t> followers{};
    std::span<const std::size_t> device_topics{};
    std::optional<std::size_t> leader{};  ///< of a follower, which has no ports of its own
    Duration fallback_budget{};           ///< zero: the stage has no fallback
    std::span<const ParameterConfig> parameters{};
    std::optional<LiveConfig> live{};
    std::span<const ChainLink> links{};
    std::unique_ptr<ITaskCode> (*make_task)(Values) = nullptr;
    std::unique_ptr<gpu::detail::IStageCode> (*make_stage)(gpu::Setup&, Values) = nullptr;

    /// How many of the first inputs trigger it.
    [[nodiscard]] constexpr std::size_t triggers() const noexcept {
        return more_triggers + (period == Duration::zero() && !leader ? 1 : 0);
    }
};

struct ModeConfig {
    std::string_view name;
    bool is_idle = false;  ///< nothing has a period, is sent or is awaited in it
};

/// A topic that is kept across restarts.
struct StoreConfig {
    std::size_t topic = 0;
    Duration every{};
};

/// A part of the runtime that is linked only if the tables name it.
struct Feature;
extern const Feature tuning;
extern const Feature storing;
extern const Feature diagnosing;
extern const Feature serving_uds;
extern const Feature serving_xcp;
extern const Feature serving_isotp;
extern const Feature serving_j1939;
extern const Feature bridging_dds;

struct ChainConfig {
    std::string_view name;
    Duration deadline{};
};

struct PoolConfig {
    unsigned threads = 0;
    std::size_t queue = 0;
};

struct WatchdogConfig {
    enum class Action : std::uint8_t { report, substitute, exit };

    Action action = Action::report;
    Duration stuck_after = std::chrono::seconds{1};
    std::uint32_t overruns = 20;                       ///< in a row
    std::optional<rt::detail::ThreadConfig> thread{};  ///< none: nothing is supervised
};

constexpr Duration watch_period(const WatchdogConfig& watchdog) noexcept {
    return std::min<Duration>(std::chrono::milliseconds{50}, watchdog.stuck_after / 4);
}

/// The thread that writes an input stays awake for each of its samples.
struct SpinConfig {
    std::size_t topic = 0;
    Duration length{};
    bool is_scan = false;  ///< from its first frame; any other, around the time when it is due
};

struct SystemConfig {
    std::string_view name;
    std::uint64_t hash = 0;  ///< of the files that it was generated from
    std::size_t status_size = 0;
    std::string_view group{};  ///< whose members may use its shared memory
    bool only_joins_roudi = false;
    WatchdogConfig watchdog{};
    std::span<const WorkerConfig> workers{};  ///< in the order of their kinds
    std::span<const FieldConfig> fields{};
    std::span<const ipc::detail::TopicConfig> topics{};
    std::span<const ipc::detail::ImportConfig> imports{};
    std::span<const ipc::detail::ChunkPoolConfig> chunk_pools{};
    std::span<const can::detail::ChannelConfig> channels{};
    std::span<const can::detail::RouteConfig> routes{};
    PoolConfig pool{};
    std::span<const GpuConfig> gpus{};
    std::span<const GpuGroupConfig> gpu_groups{};
    std::span<const PowerConfig> power{};
    std::span<const TaskConfig> tasks{};
    std::span<const ChainConfig> chains{};
    std::span<const SpinConfig> spins{};
    std::span<const ModeConfig> modes{};
    std::span<const StoreConfig> stores{};
    std::span<const can::detail::EndpointConfig> endpoints{};
    const can::detail::ServicesConfig* services = nullptr;
    const dds::detail::DdsConfig* dds = nullptr;
    std::span<const Feature* const> features{};
    std::string_view opencl_source{};
};

/// Defined by the program's generated tables.
extern const SystemConfig generated_system;

/// The standard main. Threads: the main one. Returns the exit status.
int run_main(const SystemConfig& config, int argc, const char* const* argv) noexcept;

}  // namespace executor::runtime::detail
