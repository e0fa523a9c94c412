#include "tools/model/keys.hpp"

#include <executor/gpu/detail/mailbox.hpp>

#include "src/support/backend_names.hpp"
#include "tools/model/enum_names.hpp"
#include "tools/model/key_table.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using enum Key::Kind;

void fill_messages(Keys& all) {
    KeyTable{all.protection}
        .add("method", choice, "The kind of counter and checksum")
        .among(protection_methods())
        .required("e2e_p05")
        .add("checksum", text, "The signal that holds the checksum")
        .add("counter", text, "The signal that holds the counter")
        .add("counter_max", text, "The counter's last value before 0")
        .add("max_lost", text, "The most counters that a usable frame may skip")
        .one_of("include", {"id", "length"}, "What a sum or XOR also covers")
        .or_list()
        .add("initial", text, "What a sum or XOR starts from")
        .add("invert", boolean, "Whether a sum or XOR is complemented")
        .add("function", text, "The C++ function that computes the checksum")
        .add("data_id", text, "The E2E data id; in a scan, one for each message")
        .or_list()
        .add("data_id_mode", choice, "Which bytes of the data id enter the CRC")
        .among(names_of(data_id_modes))
        .add("data_id_list", text, "The 16 bytes of profiles 2 and 22")
        .or_list()
        .add("offset", text, "The byte at which the E2E header starts");
    KeyTable{all.scan}
        .add("messages", text, "Messages of one layout, or a range such as \"Track{0..15}\"")
        .or_list()
        .required("\"Track{0..15}\"")
        .add("counter", text, "The signal that is equal in all frames of one scan")
        .add("pages", text, "The multiplexor's values that must come for each message, or 'all'")
        .or_list()
        .add("within", duration, "The longest time from the first frame to the last")
        .one_of("incomplete", {"invalid", "drop"}, "What readers get for a scan that lacks a frame");
    for (Section* input : {&all.received, &all.scan})
        KeyTable{*input}
            .add("period", duration, "Its cycle time, in place of that of the DBC or of 'cycles_from'")
            .add("spin", duration, "How long the channel stays awake for each sample, to save the wake-up")
            .add("timeout", duration, "After this silence, readers get an invalid sample")
            .in_modes("The modes in which the timeout is watched")
            .number("min_length", 0, 64, "Frames of this many bytes count; what they lack has its start values");
    KeyTable{all.mode_switch}
        .add("to", text, "The new mode")
        .required("active")
        .add("from", text, "The only modes that it leaves")
        .or_list()
        .add("signal", text, "The signal that decides; by default any frame switches")
        .add("is", text, "Its value or label");
    KeyTable{all.received}.nest("switches", section, all.mode_switch, "The first that fits changes the mode").or_list();
    KeyTable{all.raw}
        .add("receive", text, "Ids, and ranges such as 0x7A0..0x7A7")
        .or_list()
        .add("transmit", text, "An id, or an aligned range")
        .add("fd", boolean, "Whether it may send CAN FD frames")
        .add("period", duration, "The shortest time between received frames, for the analysis");
    KeyTable{all.transmitted}
        .one_of("send", {"cyclic", "on_write", "on_request"}, "When a frame is sent")
        .add("period", duration, "The cycle; for on_write, the repeat through a silence")
        .add("offset", duration, "Of a cyclic message's first frame")
        .add("min_gap", duration, "The shortest time between two frames")
        .add("max_age", duration, "How long a written value stays good")
        .add("deadline", duration, "From falling due to the last bit; by default the period")
        .add("substitute", values, "Signal values to send when there is no good one")
        .add("initial", values, "Signal values to send until the first write");
    for (Section* output : {&all.transmitted, &all.raw}) {
        KeyTable{*output}
            .number("queue", 1, 128, "Every send leaves, in order, and those of so many runs can wait")
            .number("burst", 1, 128, "The most sends in one run; by default 'queue'")
            .in_modes("The modes in which it is sent");
    }
    for (Section* message : {&all.received, &all.scan, &all.transmitted}) {
        KeyTable{*message}
            .add("source_address", text, "The J1939 source")
            .add("destination_address", text, "The J1939 destination; for one that is received, also 'any'")
            .nest("protection", section, all.protection, "Counter and checksum");
    }
}

void fill_channels(Keys& all) {
    KeyTable{all.restart}.add("after", duration, "The first pause").add("at_most", duration, "The longest pause");
    KeyTable{all.bus_errors}
        .add("every", duration, "On average, at most one error in this time")
        .required("100ms")
        .number("burst", 1, 1000, "How many may come at once");
    KeyTable{all.channel}
        .add("interface", text, "The SocketCAN interface")
        .required("can0")
        .add("bus", text, "Channels of several boards with one 'bus' are on one wire; by default the channel's name")
        .add("bitrate", bitrate, "The bus's rate")
        .add("data_bitrate", bitrate, "The rate of CAN FD's data phase")
        .add("fd", boolean, "Whether any node sends CAN FD; by default, whether 'data_bitrate' or the DBC says so")
        .add("sample_point", text, "Where in a bit the controller samples, such as 80%")
        .add("data_sample_point", text, "The same in the data phase")
        .number("sjw", 1, 128, "The synchronisation jump width, in time quanta")
        .number("data_sjw", 1, 128, "The same in the data phase")
        .add("dbc", text, "The files that define the messages")
        .or_list()
        .add("cycles_from", text, "A recording of this interface, for the cycle times that the DBC lacks")
        .nest("bus_errors", section, all.bus_errors, "The errors that the analysis allows for")
        .scheduling()
        .add("listen_only", boolean, "Forbids sending, and has a package stop the controller from acknowledging")
        .one_of("timestamps", {"kernel", "hardware"}, "Whose time stamps frames get")
        .number("tx_depth", 1, 16, "How many frames may be in the kernel and the controller at once")
        .nest("restart", section, all.restart, "The pause after a bus-off")
        .nest("receive", named, all.received, "Messages that tasks can read")
        .nest("scans", named, all.scan, "Arrays of like messages")
        .nest("transmit", named, all.transmitted, "The only messages that can be sent")
        .nest("raw", named, all.raw, "Frames with no DBC, for tasks to read and send");
    KeyTable{all.route}
        .add("from", text, "The channel to read")
        .required("vehicle")
        .add("to", text, "The channel to send on")
        .required("body")
        .add("messages", text, "Names in the DBC of 'from'")
        .or_list()
        .add("ids", text, "Ids, and ranges such as 0x700..0x7FF")
        .or_list()
        .add("new_id", text, "What the first id becomes")
        .add("min_gap", duration, "On average, one frame in this time")
        .number("burst", 1, 65536, "How many frames may come at once")
        .number("queue", 1, 65536, "How many frames may wait for the bus")
        .add("max_age", duration, "How long a frame may wait")
        .in_modes("The modes in which it forwards");
}

void fill_dataflow(Keys& all) {
    KeyTable{all.own_type}
        .add("header", text, "The header that declares the type")
        .number("size", 1, largest_type, "Its sizeof")
        .required("64")
        .number("align", 1, 4096, "Its alignof")
        .required("8");
    KeyTable{all.persist}.add("every", duration, "The shortest time between two writes of its file").required("10s");
    KeyTable{all.topic}
        .add("type", text, "One of 'types'")
        .required("Scene")
        .number("depth", 1, 128, "How many samples wait for each triggered reader")
        .one_of("memory", {"shared", "device"}, "Where the samples lie")
        .nest("persist", section, all.persist, "Keeps its last good value across restarts")
        .one_of("receive", {"wait", "poll"}, "Another process writes it")
        .add("from", text, "That system's name, or [service, instance, event]")
        .or_list()
        .add("period", duration, "The shortest time between its samples, for the analysis")
        .add("spin", duration, "How long its thread stays awake for each sample, to save the wake-up")
        .add("timeout", duration, "After this silence, readers get an invalid sample")
        .scheduling();
    for (const auto& backend : gpu::backend_names)
        all.budgets.push_back({std::string{backend.name}, duration, "The budget with this backend"});
    KeyTable{all.port}
        .add("input", text, "A topic, a message or a scan")
        .required("radar.tracks")
        .number("history", 2, 64, "How many samples are kept")
        .add("max_age", duration, "An older sample is invalid");
    KeyTable{all.parameter}
        .add("value", text, "A number, a duration, a text, true or false, or a list of numbers")
        .add("at", text, "A curve's axis")
        .add("rows", text, "A map's first axis")
        .add("columns", text, "A map's second axis")
        .add("values", text, "A curve's values, or a map's rows of values")
        .add("file", text, "A file whose bytes become part of the program")
        .add("min", text, "The lowest value")
        .add("max", text, "The highest value")
        .add("unit", text, "For people")
        .add("live", boolean, "Whether it can be changed while the system runs");
    KeyTable{all.task}
        .add("class", text, "The C++ class")
        .add("network", text, "An ONNX file, in place of a class")
        .add("inputs", values, "For a network's inputs, a topic or a field each")
        .add("outputs", values, "For a network's outputs, a topic or a field each")
        .add("dimensions", values, "The sizes of a network's symbolic axes")
        .one_of("weights", {"fp32", "fp16"}, "How a network's weights are kept")
        .add("runs_on", text, "A channel, a thread, a GPU, a topic from another process, or 'pool'")
        .required("pool")
        .in_modes("The modes in which it runs")
        .nest("trigger", ports, all.port, "Run for each sample of these inputs")
        .add("period", duration, "Run at this period")
        .nest("reads", ports, all.port, "Further inputs")
        .add("writes", ports, "Topics and transmitted messages")
        .add("state", ports,
             "What is carried from sample to sample: for a stage one of 'types', for a network {input: output}")
        .nest("budget", duration, all.budgets, "The time that a run may take")
        .add("deadline", duration, "From release to the end of the run; by default the period")
        .add("always_writes", boolean, "Whether every run writes all its outputs, for the analysis")
        .one_of("when_behind", {"drop_oldest", "drop_newest"}, "Which sample a full queue loses")
        .add("dispatch", choice, "How a GPU stage is started")
        .among(names_of(gpu::dispatch_names))
        .one_of("fallback", {"host"}, "Where a stage runs when its device fails")
        .number("priority", 0, highest_priority, "Of a stage's stream")
        .among(names_of(stage_priorities))
        .number("reserve_sms", 1, 1024, "SMs that run only this stage")
        .number("in_flight", 1, gpu::detail::max_in_flight, "How many samples the device has at once")
        .nest("parameters", values, all.parameter, "Named values, lists, curves, maps and files");
    KeyTable{all.chain}
        .add("path", text, "An input, the tasks in order, and a transmitted message")
        .or_list()
        .required("[radar.tracks, track, vehicle.Warning]")
        .add("deadline", duration, "From the input's last frame to the output's")
        .add("follows", text, "SYSTEM.CHAIN, which leads to its input, and from whose start it then counts");
}

void fill_system(Keys& all) {
    KeyTable{all.thread}.scheduling();
    KeyTable{all.pool}
        .number("threads", 1, 256, "Ordinary threads")
        .number("queue", 1, 1 << 20, "How many jobs may wait");
    KeyTable{all.device_filter}
        .add("type", choice, "The kind of device")
        .among(names_of(gpu::device_type_names))
        .add("vendor", text, "A part of its vendor's name")
        .add("name", text, "A part of its name");
    KeyTable{all.gpu_group}.add("members", text, "Names from 'gpus'").or_list().required("[left, right]");
    KeyTable{all.gpu}
        .add("backend", choice, "The first that works is used")
        .among(names_of(gpu::backend_names))
        .or_list()
        .add("require", choice, "The one of those without which it does not start on real buses")
        .among(names_of(gpu::backend_names))
        .number("device", 0, 255, "The backend's device, among those that match")
        .nest("match", section, all.device_filter, "Which devices may be used")
        .add("program_cache", text, "A folder that keeps built OpenCL programs")
        .add("memory_pool", size, "Device memory, taken at start")
        .scheduling();
    KeyTable{all.watchdog}
        .add("action", choice, "What follows when something is stuck or overruns")
        .among(names_of(watchdog_actions))
        .add("stuck_after", duration, "How long a thread may make no progress")
        .number("overruns", 1, 1'000'000, "How many runs in a row may be late, or take twice their budget");
    KeyTable{all.system}
        .number("format", 1, 1'000'000, "The version of this file's format")
        .required("1")
        .add("name", text, "The system's name")
        .required("my_system")
        .add("extends", text, "A system file whose keys this one changes")
        .add("modes", text, "Its modes; it starts in the first")
        .or_list()
        .add("board", text, "Systems that are checked together are on one board if they have one name here")
        .add("target", text, "A built-in target, or a folder with a target.yaml")
        .add("timing", choice, "Whether a deadline that can be missed, or cannot be checked, fails the build")
        .among(names_of(strictnesses))
        .add("group", text, "The users that may share its topics")
        .one_of("roudi", {"any", "join"}, "Whether it may run a RouDi of its own if none is up")
        .nest("watchdog", section, all.watchdog, "Supervision of its threads and tasks")
        .nest("channels", named, all.channel, "CAN interfaces, each with a thread")
        .nest("routes", named, all.route, "Frames that are forwarded between channels")
        .nest("threads", named, all.thread, "Further realtime threads")
        .nest("pool", section, all.pool, "The thread pool")
        .nest("gpus", named, all.gpu, "GPUs, each with a thread")
        .nest("gpu_groups", named, all.gpu_group, "GPUs that share the run-time API's jobs")
        .nest("types", values, all.own_type, "Structs, as {field: f32}, {header, size, align} or {ros, search, bounds}")
        .nest("topics", named, all.topic, "What tasks exchange")
        .nest("tasks", named, all.task, "The work")
        .nest("chains", named, all.chain, "Paths that are bounded and measured");
}

void fill_target(Keys& all) {
    KeyTable{all.overheads}
        .add("measured", boolean, "Whether these were measured on the board")
        .add("wake_up", duration, "From an event until its thread runs on a free core")
        .add("frame", duration, "A thread's time for receiving or sending a frame")
        .add("task", duration, "Its time around a task's run")
        .add("gpu_launch", duration, "Its time for enqueueing a stage")
        .add("confirmation", duration, "From a sent frame's last bit until its confirmation can be read");
    KeyTable{all.throttling}
        .add("runtime", duration, "sched_rt_runtime_us")
        .add("period", duration, "sched_rt_period_us");
    KeyTable{all.watts}.add("cpu", text, "What one busy core draws");
    for (const auto& backend : gpu::backend_names)
        all.watts.push_back({std::string{backend.name}, text, "What a busy device of this backend draws"});
    KeyTable{all.target}
        .number("format", 1, 1'000'000, "The version of this file's format")
        .required("1")
        .add("name", text, "The target's name")
        .one_of("architecture", {"x86_64", "aarch64"}, "Of its CPU")
        .required("x86_64")
        .number("cores", 1, 1024, "How many there are")
        .number("can_controllers", 0, 256, "How many the board has of its own")
        .number("cuda_architecture", 50, 999, "Its GPU's compute capability, such as 87")
        .nest("overheads", section, all.overheads, "What the kernel and the run time take")
        .nest("throttling", boolean, all.throttling, "The kernel's limit on realtime threads, or false")
        .number("can_queue", 1, 1024, "How many frames a socket can have in the kernel and the controller")
        .number("adapter_queue", 0, 1024, "How many frames an adapter can still hold after it has confirmed them")
        .add("memory", size, "What the systems may use")
        .add("shared_memory", size, "The size of /dev/shm")
        .add("locked_memory", size, "The limit of `ulimit -l`")
        .nest("watts", section, all.watts, "Power, for placing jobs by energy")
        .add("gpu_memory", size, "Of each device")
        .add("gpu_shares_memory", boolean, "Whether a GPU's pool comes out of 'memory'");
}

}  // namespace

const Keys& all_keys() {
    static Keys all;
    [[maybe_unused]] static const bool is_filled = [] {
        for (const auto fill :
             {fill_messages, fill_channels, fill_dataflow, fill_system, fill_services, fill_dds, fill_target})
            fill(all);
        return true;
    }();
    return all;
}

}  // namespace executor::model
