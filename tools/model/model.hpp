#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <executor/codec/frame.hpp>
#include <executor/dds/detail/config.hpp>
#include <executor/gpu/types.hpp>
#include <executor/ipc/detail/config.hpp>
#include <executor/runtime/detail/config.hpp>

#include "can/codec/dbc.hpp"
#include "src/core/priority.hpp"
#include "src/support/parameter_text.hpp"
#include "tools/model/read_protection.hpp"
#include "tools/model/services.hpp"
#include "tools/network/network.hpp"

/// A checked system, with every name resolved. Indices refer to the lists of System; a duration of zero is off.
namespace executor::model {

using executor::detail::every_mode;
using executor::detail::has_mode;
using executor::detail::ModeSet;

struct Target : Named {
    std::string architecture{};
    std::optional<int> cores{};
    std::optional<std::size_t> can_controllers{};
    bool is_measured = false;
    Duration wake_up = std::chrono::microseconds{150};
    Duration frame = std::chrono::microseconds{5};
    Duration task = std::chrono::microseconds{3};
    Duration gpu_launch = std::chrono::microseconds{150};
    Duration confirmation = wake_up;
    Duration realtime_runtime = std::chrono::milliseconds{950};
    Duration realtime_period = std::chrono::seconds{1};  ///< zero: no throttling
    unsigned can_queue = 8;
    unsigned adapter_queue = 0;
    // Zero is no limit.
    std::uint64_t memory = 0;
    std::uint64_t shared_memory = 0;
    std::uint64_t locked_memory = 0;
    std::uint64_t gpu_memory = 0;
    bool shares_gpu_memory = false;
    std::vector<std::pair<std::string, double>> watts{};  ///< of "cpu", and of backends by their names
};

struct Thread : Named {
    int priority = 0;
    int cpu = -1;
};

/// A publication or a subscription. Its name is as ROS 2 writes it.
struct DdsEndpoint : Named {
    std::uint32_t domain = 0;
    std::size_t type = 0;  ///< in its own system, also once several are joined
    dds::detail::Qos qos{};
    std::size_t queue = 0;     ///< of a publication
    Duration min_gap{};        ///< these two: of a subscription
    Duration network_delay{};  ///< as its file states it
    Duration longest_pause{};  ///< of its publishers, once they are checked with it
};

struct Dds {
    std::string interface;
    std::uint32_t domain = 0;
    std::string package = "executor_interfaces";  ///< the same by default, so that two systems' types match
    std::string cyclone{};
    Thread thread{};  ///< stands for all its ordinary ones
};

/// Of the task that sends a subscription's samples as a CAN message.
inline constexpr std::string_view forwarder_class = "executor::dds::detail::Forwarder";

/// Whatever carries samples from one writer to its readers. Its name is the one that tasks use.
struct Edge : Named {
    enum class Kind : std::uint8_t { topic, received, scan, transmitted, status };
    Kind kind = Kind::topic;
    std::size_t depth = 4;
    std::size_t type = 0;     ///< of a topic
    std::size_t channel = 0;  ///< of the other kinds
    std::vector<const can::dbc::Message*> messages{};
    std::optional<std::size_t> writer{};  ///< a task
    Duration spin{};                      ///< of an input: how long its thread stays awake for each sample
    bool imported = false;                ///< a topic that another process writes
    bool on_device = false;               ///< a topic between two stages of one pass
    Duration stored_every{};              ///< of a topic that is kept across restarts
    std::vector<std::uint64_t> pages{};   ///< of a scan: the values of `multiplexor` that must come
    const can::dbc::Signal* multiplexor = nullptr;
    std::uint32_t burst = 0;  ///< of a queued message, the most frames in one write; `depth` writes can wait
    std::vector<can::detail::MessageId> raw_ids{};  ///< of a raw port, whose one message is made up
    std::optional<std::size_t> endpoint{};  ///< of a port, which is two topics of one name: to the tasks, and from them
    std::vector<std::size_t> service_queues{};  ///< the depth of each with which a service reads it
    std::optional<DdsEndpoint> publication{};
    std::optional<DdsEndpoint> subscription{};  ///< of an imported topic

    [[nodiscard]] bool is_raw() const noexcept { return !raw_ids.empty(); }
    /// Whether its samples lie where other processes can see them.
    [[nodiscard]] bool is_shared() const noexcept { return kind == Kind::topic && !on_device && !endpoint; }
    /// Whether it passes through J1939's transport protocol.
    [[nodiscard]] bool is_long() const noexcept { return !messages.empty() && messages[0]->is_long(); }
    [[nodiscard]] bool is_from_dbc() const noexcept { return kind != Kind::topic && kind != Kind::status && !is_raw(); }
    /// Of a transmitted message or raw port.
    [[nodiscard]] can::detail::MessageId sent_id() const {
        return is_raw() ? raw_ids[0] : can::detail::MessageId{messages[0]->id, messages[0]->extended};
    }
    /// The name without its channel.
    [[nodiscard]] std::string local_name() const { return name.substr(name.find('.') + 1); }
};

struct Input {
    std::size_t edge = 0;
    const can::dbc::Signal* counter = nullptr;
    Duration within{};
    bool drop_incomplete = false;
    Duration timeout{};
    std::vector<Protection> protections{};  ///< none, or one for each message
    ModeSet timeout_modes = every_mode;
    std::vector<can::detail::SwitchConfig> switches{};
    std::optional<unsigned> min_length{};
    std::optional<std::uint8_t> destination{};
    bool follows_address = false;  ///< that is its channel's, which may change
};

struct Output {
    std::size_t edge = 0;
    bool on_write = false;
    Duration period{};
    Duration min_gap{};
    Duration max_age{};
    std::optional<can::Frame> substitute{};
    std::vector<std::size_t> chains{};
    Duration deadline{};
    bool states_deadline = false;
    std::optional<Duration> offset{};
    std::optional<Protection> protection{};
    ModeSet modes = every_mode;
    std::optional<can::Frame> initial{};
    bool on_request = false;
    bool follows_address = false;
};

struct BusErrors {
    Duration every{};
    unsigned burst = 1;
};

/// Of one phase of a frame. Zero leaves it to the driver.
struct BitTiming {
    unsigned sample_point = 0;  ///< in thousandths
    unsigned sjw = 0;
};

/// For look-ups that take no longer on a bus with thousands of messages. Of equals, it has the first.
struct ChannelIndex {
    std::map<std::string, const can::dbc::Message*, std::less<>> messages{};
    std::map<std::string, std::size_t, std::less<>> inputs{};  ///< by their names without the channel
    std::map<const can::dbc::Message*, std::size_t> input_of{};
    std::map<const can::dbc::Message*, std::size_t> output_of{};
    std::map<const can::dbc::Message*, std::pair<std::size_t, std::size_t>> protection_of{};  ///< an input, and its own
};

/// Frames that another board sends, once several are checked together.
struct RemoteFlow {
    std::uint32_t key = 0;  ///< in arbitration
    Duration time{};
    std::vector<std::tuple<Duration, Duration, std::int64_t>> streams{};  ///< period, jitter and count
    bool can_pause = false;                                               ///< for longer than those say

    friend bool operator==(const RemoteFlow&, const RemoteFlow&) = default;
};

struct Channel : Thread {
    std::string interface {};
    std::string bus{};  ///< which the channels of other boards share
    std::vector<RemoteFlow> remote{};
    std::vector<can::dbc::Message> known_elsewhere{};  ///< what the other boards' files say is on the bus
    std::uint64_t bitrate = 0;
    std::uint64_t data_bitrate = 0;
    BitTiming timing{};
    BitTiming data_timing{};
    std::optional<bool> fd{};  ///< as its file says
    std::optional<unsigned> tx_depth{};
    bool listen_only = false;
    bool uses_fd = false;
    std::shared_ptr<const can::dbc::Database> database{};
    /// What 'cycles_from' has and the DBC files lack. Null without that key.
    std::shared_ptr<const std::vector<can::dbc::Message>> unlisted{};
    std::vector<std::shared_ptr<const can::dbc::Message>> raw_messages{};
    BusErrors bus_errors{};
    std::vector<Input> inputs{};
    std::vector<Output> outputs{};
    std::shared_ptr<const ChannelIndex> index{};
    std::optional<std::size_t> status{};  ///< an edge, once a task reads it
    bool hardware_timestamps = false;
    can::detail::RestartConfig restart{};
    can::detail::J1939Config node{};
};

struct Route : Named {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<can::detail::MessageId> ids{};
    std::vector<can::detail::MessageId> sent_ids{};  ///< as they are on `to`
    std::optional<can::detail::MessageId> new_id{};
    bool sends_fd = false;
    Duration min_gap{};
    std::uint32_t burst = 1;
    std::size_t queue = 64;
    Duration max_age = std::chrono::milliseconds{100};
    ModeSet modes = every_mode;
};

struct Import {
    std::size_t edge = 0;
    std::size_t thread = 0;
    std::array<std::string, 3> service{};
    bool polls = false;
    Duration timeout{};
    Duration period{};
    std::optional<std::size_t> source{};  ///< the edge that is published, once several systems are joined
};

struct Gpu : Thread {
    std::vector<gpu::GpuBackend> backends{};
    std::optional<gpu::GpuBackend> required{};
    int device = 0;
    std::uint64_t memory_pool = 0;
    gpu::DeviceFilter filter{};
    std::string program_cache{};
};

struct GpuGroup : Named {
    std::vector<std::size_t> members{};
};

struct Field {
    std::string name;
    std::string c_type;
    std::optional<std::size_t> type{};  ///< if it is one of the system's
    std::vector<std::size_t> extents{};
    std::string scalar{};  ///< as the file names it; empty for one of the system's types
    std::size_t offset = 0;
    std::string declared{};  ///< its type for ROS 2, if the above do not tell
};

/// What ROS 2 gives a message with no field.
inline constexpr std::string_view placeholder_field = "structure_needs_at_least_one_member";

struct Constant {
    std::string name;
    std::string c_type;
    std::string literal;
};

/// Nothing unless `text` is a number of that scalar type.
[[nodiscard]] std::optional<Constant> make_constant(std::string name, std::string_view scalar, std::string_view text);
/// "sensor_msgs/msg/Imu" gives "sensor_msgs/Imu". Nothing unless ROS 2 allows it.
[[nodiscard]] std::optional<std::string> message_name_of(std::string_view text);

inline constexpr std::size_t largest_type = std::size_t{256} << 20U;

struct Type : Named {
    std::vector<Field> fields{};
    std::string header{};  ///< of a type of the user's own, which has no fields
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::uint64_t layout_hash = 0;
    std::size_t capacity = 0;  ///< of a bounded list, whose fields are `count` and `items`
    bool has_lists = false;    ///< it is one, or holds one
    std::string ros_name{};    ///< if that is fixed; with a package, it is from a .msg file
    std::vector<Constant> constants{};

    [[nodiscard]] bool is_text() const { return capacity > 0 && fields[1].declared == "string"; }
};

struct Parameter : Named {
    OwnedValue initial{};
    runtime::detail::ParameterRules rules{};
    std::string unit{};
};

/// How a task reads one of its inputs.
struct Reading {
    std::string name{};  ///< of the port, if the file gives it
    std::size_t history = 0;
    Duration max_age{};
};

struct RunsOn {
    enum class Kind : std::uint8_t { channel, thread, gpu, pool };
    Kind kind = Kind::pool;
    std::size_t index = 0;
};

struct BackendBudget {
    gpu::GpuBackend backend;
    Duration budget;
};

/// A stage's budget with this backend, or else its general one.
template <class Stage>
[[nodiscard]] Duration budget_on(const Stage& stage, gpu::GpuBackend backend) noexcept {
    const auto own = std::ranges::find(stage.backend_budgets, backend, &BackendBudget::backend);
    return own != stage.backend_budgets.end() ? own->budget : stage.budget;
}

struct Task : Named {
    std::string class_name{};
    std::shared_ptr<const network::Compiled> network{};  ///< in place of a class
    RunsOn runs_on{};
    Duration period{};
    std::size_t trigger_count = 0;      ///< of its first inputs
    std::vector<std::size_t> inputs{};  ///< edges
    std::vector<std::size_t> outputs{};
    std::vector<Reading> readings{};          ///< for each input
    std::vector<std::string> output_names{};  ///< for each output, as in a Reading
    ModeSet modes = every_mode;
    std::optional<std::size_t> state{};      ///< of a stage or a network: a type
    std::optional<std::size_t> live_type{};  ///< in which a stage's kernels get its live parameters
    Duration budget{};
    std::vector<BackendBudget> backend_budgets{};
    Duration deadline{};
    bool states_deadline = false;
    std::optional<bool> always_writes{};
    bool drops_newest = false;
    gpu::detail::Dispatch dispatch{};
    std::uint32_t in_flight = 1;
    int priority = highest_priority;
    unsigned reserve_sms = 0;
    std::optional<std::size_t> leader{};  ///< the first stage of the pass in which this one follows
    Duration fallback_budget{};
    std::vector<Parameter> parameters{};
    std::vector<runtime::detail::ChainLink> links{};

    [[nodiscard]] bool on_gpu() const noexcept { return runs_on.kind == RunsOn::Kind::gpu; }
    [[nodiscard]] std::span<const std::size_t> triggers() const noexcept { return {inputs.data(), trigger_count}; }
    /// If nothing else releases it.
    [[nodiscard]] std::optional<std::size_t> only_trigger() const noexcept {
        return trigger_count == 1 && period == Duration::zero() ? std::optional{inputs[0]} : std::nullopt;
    }
    [[nodiscard]] bool has_live_parameter() const noexcept {
        return std::ranges::any_of(parameters, [](const Parameter& parameter) { return parameter.rules.is_live; });
    }
    [[nodiscard]] bool names_ports() const noexcept {
        return std::ranges::any_of(readings, [](const Reading& reading) { return !reading.name.empty(); }) ||
               std::ranges::any_of(output_names, [](const std::string& port) { return !port.empty(); });
    }
};

struct Hop {
    std::size_t task = 0;
    bool is_triggered = true;  ///< otherwise the sample waits for its next run
};

/// The way of a chain's sample before its input, once it is checked together with the chain that it follows.
struct Lead {
    std::vector<std::pair<std::string, Duration>> parts{};
    Error gap{};  ///< these three: as of a bound
    Error guess{};
    Error loss{};
    Duration more_on_fallbacks{};
};

struct Chain : Named {
    Duration deadline{};
    std::optional<std::size_t> input{};  ///< edges
    std::optional<std::size_t> output{};
    std::vector<Hop> hops{};
    std::string id{};       ///< SYSTEM.CHAIN
    std::string follows{};  ///< another's
    std::optional<Lead> lead{};
};

/// What fails a build: nothing, a deadline that can be missed, or also one that cannot be checked.
enum class Strictness : std::uint8_t { warn, enforce, prove };

struct System : Named {
    Target target{};
    Strictness timing = Strictness::enforce;
    std::vector<std::filesystem::path> files{};  ///< all that were read
    std::uint64_t hash = 0;                      ///< of the files, but for the target's
    std::string board{};
    std::string node{};  ///< in the DBC files, of an ECU that is not ours. Then there are only channels
    std::string group{};
    bool only_joins_roudi = false;
    runtime::detail::WatchdogConfig watchdog{};
    std::vector<Named> modes{};
    bool is_joined = false;  ///< of several, whose modes have nothing to do with each other
    std::vector<Channel> channels{};
    std::vector<Route> routes{};
    std::vector<Thread> threads{};
    runtime::detail::PoolConfig pool{};
    std::vector<Gpu> gpus{};
    std::vector<GpuGroup> gpu_groups{};
    std::vector<Type> types{};
    std::vector<Edge> edges{};
    std::vector<Import> imports{};
    std::vector<Task> tasks{};
    std::vector<Chain> chains{};
    std::vector<Endpoint> endpoints{};
    Services services{};
    std::optional<Dds> dds{};

    /// With no `modes`, it has one.
    [[nodiscard]] ModeSet all_modes() const noexcept {
        return every_mode >> (executor::detail::most_modes - std::max<std::size_t>(modes.size(), 1));
    }
    [[nodiscard]] bool has_services() const noexcept { return !endpoints.empty() || services.has_diagnostics(); }
    /// `channel` is one of `channels`.
    [[nodiscard]] bool has_route_to(const Channel& channel) const {
        return std::ranges::any_of(routes, [&](const Route& route) { return &channels[route.to] == &channel; });
    }
};

/// Returns nothing if `diagnostics` got an error. `targets` is the folder of the built-in targets.
[[nodiscard]] std::optional<System> read_system(const std::filesystem::path& path, const std::filesystem::path& targets,
                                                Diagnostics& diagnostics);

/// The built-in targets and the starter project. The build tree has the layout of an installation.
[[nodiscard]] inline std::filesystem::path data_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/executor";
}

/// Every signal at its start value.
[[nodiscard]] can::Frame start_frame(const can::dbc::Message& message);

/// The raw bits of a signal's start value.
[[nodiscard]] std::uint64_t start_raw(const can::dbc::Signal& signal);

/// The signals' indices, each after its multiplexor.
[[nodiscard]] std::vector<std::size_t> encoding_order(const can::dbc::Message& message);

}  // namespace executor::model
