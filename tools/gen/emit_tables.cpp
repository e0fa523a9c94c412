#include <array>
#include <cctype>

#include "src/support/backend_names.hpp"
#include "tools/gen/protection_literal.hpp"
#include "tools/gen/tables.hpp"
#include "tools/model/enum_names.hpp"
#include "tools/model/wire_types.hpp"
#include "tools/plan/shared_memory.hpp"

namespace executor::gen {
namespace {

std::string worker_literal(const plan::Worker& worker, bool follows_modes) {
    using Kind = plan::Worker::Kind;
    constexpr auto kinds = std::to_array<EnumName<Kind>>({{Kind::channel, "channel"},
                                                          {Kind::thread, "thread"},
                                                          {Kind::gpu, "gpu"},
                                                          {Kind::pooled, "pooled"},
                                                          {Kind::starter, "starter"}});
    return Fields{}
        .add("name", string_literal(worker.name))
        .add("kind", fmt::format("WorkerConfig::Kind::{}", name_in(kinds, worker.kind)))
        .add("thread", worker.kind == Kind::pooled ? "" : thread_literal(worker))
        .flag("follows_modes", follows_modes)
        .text();
}

std::string sender_literal(can::detail::Sender sender) {
    using enum can::detail::Sender;
    if (sender == channel) return {};
    return sender == writer ? "wire::Sender::writer" : "wire::Sender::writer_unless_live";
}

std::string switch_literal(const can::detail::SwitchConfig& rule) {
    return Fields{}
        .number("to", rule.to)
        .add("from", modes_literal(rule.from))
        .add("signal", layout_literal(rule.signal))
        .add("raw", fmt::format("{}U", rule.raw))
        .text();
}

std::string received_id_literal(const can::dbc::Message* message) {
    return id_literal({message->id, message->extended, message->id_mask});
}

std::string device_type_literal(gpu::DeviceType type) {
    std::string name{name_in(gpu::device_type_names, type)};
    name[0] = static_cast<char>(std::toupper(name[0]));
    return type == gpu::DeviceType::Any ? "" : "gpu::DeviceType::" + name;
}

std::string frame_literal(const can::Frame& frame) {
    const std::span data{frame.data.data(), frame.length};
    return "executor::can::Frame" + Fields{}
                                        .add("id", fmt::format("0x{:X}", frame.id))
                                        .number("length", frame.length)
                                        .flag("extended", frame.extended)
                                        .flag("fd", frame.fd)
                                        .flag("bit_rate_switch", frame.bit_rate_switch)
                                        .add("data", fmt::format("{{{:#04x}}}", fmt::join(data, ", ")))
                                        .text("        ");
}

template <class Item>
std::size_t index_in(const std::vector<Item>& items, const Item& item) {
    return static_cast<std::size_t>(&item - items.data());
}

class TableWriter : Tables {
public:
    TableWriter(Code& text, const model::System& system, const Names& names)
        : Tables{text}, system_{system}, names_{names} {}

    /// Returns the fields of the SystemConfig that refers to the tables.
    Fields write() {
        const auto pool = [](const auto& row) {
            return Fields{}.number("size", row.size).number("count", row.count).text();
        };
        const auto chain = [](const model::Chain& row) {
            return Fields{}.add("name", string_literal(row.name)).add("deadline", row.deadline).text();
        };
        const auto spin = [](const auto& row) {
            return Fields{}.number("topic", row.topic).add("length", row.length).flag("is_scan", row.is_scan).text();
        };
        const auto power = [](const auto& row) {
            return Fields{}.add("processor", string_literal(row.first)).add("watts", double_literal(row.second)).text();
        };
        const plan::SharedMemory shared = plan_shared_memory(system_, plan_);
        Fields fields;
        fields.add("name", string_literal(system_.name));
        fields.add("hash", fmt::format("0x{:016X}", system_.hash)).number("status_size", shared.status_size);
        fields.add("group", system_.group.empty() ? "" : string_literal(system_.group));
        fields.flag("only_joins_roudi", system_.only_joins_roudi);
        fields.add("watchdog",
                   Fields{}
                       .add("action", fmt::format("WatchdogConfig::Action::{}",
                                                  name_in(model::watchdog_actions, system_.watchdog.action)))
                       .add("stuck_after", system_.watchdog.stuck_after)
                       .number("overruns", system_.watchdog.overruns)
                       .add("thread", "ThreadConfig" + thread_literal(plan_.watchdog))
                       .text("                 "));
        const auto worker = [&](const plan::Worker& row) {
            return worker_literal(row, plan_.follows_modes[index_in(plan_.workers, row)]);
        };
        fields.add("workers", table("WorkerConfig", "workers", rows_of(plan_.workers, worker)));
        fields.add("fields", table("FieldConfig", "fields", field_rows()));
        Rows topics = rows_of(system_.edges, [&](const auto& row) { return topic(row); });
        for (const plan::OwnTopic& row : plan_.own_topics) topics.push_back(own_topic(row));
        fields.add("topics", table("TopicConfig", "topics", topics));
        write_list_checks();
        fields.add("imports", table("ipc::detail::ImportConfig", "imports",
                                    rows_of(system_.imports, [&](const auto& row) { return import(row); })));
        fields.add("chunk_pools", table("ChunkPoolConfig", "chunk_pools", rows_of(shared.pools, pool)));
        fields.add("channels", table("wire::ChannelConfig", "channels",
                                     rows_of(system_.channels, [&](const auto& row) { return channel(row); })));
        fields.add("routes", table("wire::RouteConfig", "routes",
                                   rows_of(system_.routes, [&](const auto& row) { return route(row); })));
        fields.add("pool", Fields{}.number("threads", system_.pool.threads).number("queue", system_.pool.queue).text());
        fields.add("gpus",
                   table("GpuConfig", "gpus", rows_of(system_.gpus, [&](const auto& row) { return gpu(row); })));
        fields.add("gpu_groups", table("GpuGroupConfig", "gpu_groups",
                                       rows_of(system_.gpu_groups, [&](const auto& row) { return gpu_group(row); })));
        fields.add("power", table("PowerConfig", "power", rows_of(system_.target.watts, power)));
        const auto task = [&](const model::Task& row) {
            return task_row(*this, system_, names_, plan_, index_in(system_.tasks, row));
        };
        fields.add("tasks", table("TaskConfig", "tasks", rows_of(system_.tasks, task)));
        fields.add("chains", table("ChainConfig", "chains", rows_of(system_.chains, chain)));
        fields.add("spins", table("SpinConfig", "spins", rows_of(plan_.spins, spin)));
        add_features(fields);
        return fields;
    }

private:
    void add_features(Fields& fields) {
        Rows modes;
        for (const model::Named& mode : system_.modes) {
            const bool is_idle = plan::is_idle(system_, static_cast<unsigned>(modes.size()));
            modes.push_back(Fields{}.add("name", string_literal(mode.name)).flag("is_idle", is_idle).text());
        }
        Rows stores;
        for (const model::Edge& edge : system_.edges) {
            if (edge.stored_every == Duration::zero()) continue;
            stores.push_back(
                Fields{}.number("topic", index_in(system_.edges, edge)).add("every", edge.stored_every).text());
        }
        Rows features;
        if (std::ranges::any_of(system_.tasks, &model::Task::has_live_parameter)) features.emplace_back("&tuning");
        if (!stores.empty()) features.emplace_back("&storing");
        fields.add("modes", table("ModeConfig", "modes", modes)).add("stores", table("StoreConfig", "stores", stores));
        add_services(*this, system_, fields, features);
        if (system_.dds) {
            fields.add("dds", add_dds(*this, system_, names_));
            features.emplace_back("&bridging_dds");
        }
        fields.add("features", table("const Feature*", "features", features));
    }

    [[nodiscard]] std::string own_topic(const plan::OwnTopic& topic) const {
        const model::Task& task = system_.tasks[topic.task];
        const std::string type = topic.is_state ? name_of(system_.types[*task.state])
                                 : task.on_gpu()
                                     ? name_of(system_.types[*system_.tasks[names_.prototype(topic.task)].live_type])
                                     : fmt::format("gen::{}::Parameters", identifier(task.name));
        const std::size_t alignment = topic.is_state ? system_.types[*task.state].alignment : 1;
        return Fields{}
            .add("name", string_literal(task.name + (topic.is_state ? "'s state" : "'s parameters")))
            .add("size", fmt::format("sizeof(::{})", type))
            .add("alignment", alignment > ipc::detail::payload_alignment ? fmt::to_string(alignment) : "")
            .number("slots", topic.slots)
            .text();
    }

    /// For what another process writes.
    void write_list_checks() {
        for (std::size_t index = 0; index < system_.types.size() && !system_.imports.empty(); ++index) {
            const model::Type& type = system_.types[index];
            if (!type.has_lists) continue;
            code.line("\n[[maybe_unused]] bool has_sound_lists_{}(const std::byte* sample) noexcept {{", index);
            if (type.capacity > 0) code.line("    if (!list_fits(sample, {})) return false;", type.capacity);
            for (const model::Field& field : type.fields) {
                if (!field.type || !system_.types[*field.type].has_lists) continue;
                std::size_t count = 1;
                for (const std::size_t extent : field.extents) count *= extent;
                code.line("    for (std::size_t i = 0; i < {}{}; ++i) {{", count,
                          type.capacity > 0 ? " && !list_fits(sample, i)" : "");
                code.line("        if (!has_sound_lists_{}(sample + {} + i * {})) return false;\n    }}", *field.type,
                          field.offset, system_.types[*field.type].size);
            }
            code.line("    return true;\n}}");
        }
    }

    [[nodiscard]] Rows field_rows() const {
        const auto text = [](std::string_view value) { return value.empty() ? "" : string_literal(value); };
        return rows_of(field_configs(system_), [&](const ipc::detail::FieldConfig& field) {
            return Fields{}
                .add("owner", text(field.owner))
                .add("name", text(field.name))
                .add("type", text(field.type))
                .number("offset", field.offset)
                .add("count", field.count > 0 ? fmt::to_string(field.count) : "")
                .add("size", field.size > 0 ? fmt::to_string(field.size) : "")
                .flag("is_bounded", field.is_bounded)
                .add("ros_owner", text(field.ros_owner))
                .add("declared", text(field.declared))
                .text();
        });
    }

    [[nodiscard]] std::string topic(const model::Edge& edge) const {
        const auto index = index_in(system_.edges, edge);
        const model::Type* type = edge.kind == model::Edge::Kind::topic ? &system_.types[edge.type] : nullptr;
        const bool overaligned = type != nullptr && type->alignment > ipc::detail::payload_alignment;
        return Fields{}
            .add("name", string_literal(edge.name))
            .add("size", fmt::format("sizeof({}){}",
                                     edge.kind == model::Edge::Kind::transmitted ? "executor::can::Frame"
                                                                                 : names_.payload(index),
                                     edge.burst > 0 ? fmt::format(" * {}", edge.burst) : ""))
            .add("alignment", overaligned ? fmt::to_string(type->alignment) : "")
            .number("depth", edge.depth)
            .number("slots", plan_.edges[index].slots)
            .add("writer", plan_.edges[index].writer ? fmt::to_string(*plan_.edges[index].writer) : "")
            .add("layout_hash", type != nullptr ? fmt::format("::{}_layout_hash", type->name) : "")
            .add("type", type != nullptr ? string_literal(type->name) : "")
            .flag("exported", edge.is_shared() && !edge.imported)
            .add("has_own_slots", edge.imported && !edge.subscription ? "false" : "")
            .flag("on_device", edge.on_device)
            .text();
    }

    [[nodiscard]] std::string import(const model::Import& import) const {
        const auto& [service, instance, event] = import.service;
        const std::size_t type = system_.edges[import.edge].type;
        return Fields{}
            .number("topic", import.edge)
            .add("service", fmt::format("{{{}, {}, {}}}", string_literal(service), string_literal(instance),
                                        string_literal(event)))
            .add("alignment", fmt::format("alignof({})", names_.payload(import.edge)))
            .flag("polls", import.polls)
            .add("timeout", import.timeout)
            .add("has_sound_lists", system_.types[type].has_lists ? fmt::format("has_sound_lists_{}", type) : "")
            .flag("is_over_dds", system_.edges[import.edge].subscription.has_value())
            .text();
    }

    std::string input(const model::Input& input) {
        const model::Edge& edge = system_.edges[input.edge];
        Rows protections;
        for (const model::Protection& protection : input.protections) {
            protections.push_back(fmt::format("{{{}, {}}}", string_literal(edge.messages[protections.size()]->name),
                                              protection_literal(protection)));
        }
        const std::string name = snake_case(edge.name);
        std::string decode = "wire::copy_frame";
        if (!edge.is_raw()) decode = fmt::format("wire::decode_into<{}>", names_.element(system_, input.edge));
        if (!edge.pages.empty()) decode = names_.payload(input.edge) + "::decode";
        const Rows padding = input.min_length ? Rows{frame_literal(model::start_frame(*edge.messages[0]))} : Rows{};
        return Fields{}
            .add("name", string_literal(edge.local_name()))
            .number("topic", input.edge)
            .add("messages",
                 table("wire::MessageId", name + "_ids",
                       edge.is_raw() ? rows_of(edge.raw_ids, id_literal) : rows_of(edge.messages, received_id_literal)))
            .number("length", edge.is_raw() ? 0 : input.min_length.value_or(edge.messages[0]->length))
            .add("decode", decode)
            .add("counter",
                 input.counter != nullptr ? "wire::SignalLayout" + layout_literal(input.counter->layout) : "")
            .add("within", input.within)
            .flag("drop_incomplete", input.drop_incomplete)
            .add("timeout", input.timeout)
            .add("protections", table("wire::ProtectedMessage", name + "_protections", protections))
            .add("timeout_modes", modes_literal(input.timeout_modes))
            .add("switches", table("wire::SwitchConfig", name + "_switches", rows_of(input.switches, switch_literal)))
            .add("padding", table("executor::can::Frame", name + "_padding", padding))
            .add("pages", table("std::uint64_t", name + "_pages",
                                rows_of(edge.pages, [](auto page) { return fmt::format("{}U", page); })))
            .add("multiplexor", edge.multiplexor != nullptr ? layout_literal(edge.multiplexor->layout) : "")
            .flag("is_raw", edge.is_raw())
            .add("destination", input.destination ? fmt::to_string(unsigned{*input.destination}) : "")
            .flag("follows_address", input.follows_address)
            .flag("is_long", edge.is_long())
            .text();
    }

    std::string output(const model::Output& output) {
        const model::Edge& edge = system_.edges[output.edge];
        const Rows protection = output.protection ? Rows{protection_literal(*output.protection)} : Rows{};
        return Fields{}
            .add("name", string_literal(edge.local_name()))
            .number("topic", output.edge)
            .add("id", id_literal(edge.sent_id()))
            .flag("fd", edge.messages[0]->fd)
            .flag("on_write", output.on_write)
            .add("period", output.period)
            .add("offset", output.offset.value_or(Duration::zero()))
            .add("min_gap", output.min_gap)
            .add("max_age", output.max_age)
            .add("substitute", output.substitute ? frame_literal(*output.substitute) : "")
            .add("chains", indices(snake_case(edge.name) + "_chains", output.chains))
            .add("protection", table("wire::ProtectionConfig", snake_case(edge.name) + "_protection", protection))
            .add("sender", sender_literal(plan_.edges[output.edge].sender))
            .add("modes", modes_literal(output.modes))
            .add("initial", table("executor::can::Frame", snake_case(edge.name) + "_initial",
                                  output.initial ? Rows{frame_literal(*output.initial)} : Rows{}))
            .add("queue", edge.burst > 0 ? fmt::to_string(edge.depth) : "")
            .flag("on_request", output.on_request)
            .flag("follows_address", output.follows_address)
            .flag("is_long", edge.is_long())
            .text();
    }

    std::string channel(const model::Channel& channel) {
        return Fields{}
            .add("name", string_literal(channel.name))
            .number("worker",
                    plan::worker_of(system_, {model::RunsOn::Kind::channel, index_in(system_.channels, channel)}))
            .add("interface", string_literal(channel.interface))
            .number("bitrate", channel.bitrate)
            .add("data_bitrate", channel.data_bitrate != 0 ? fmt::to_string(channel.data_bitrate) : "")
            .add("inputs", table("wire::InputConfig", channel.name + "_inputs",
                                 rows_of(channel.inputs, [&](const auto& row) { return input(row); })))
            .add("outputs", table("wire::OutputConfig", channel.name + "_outputs",
                                  rows_of(channel.outputs, [&](const auto& row) { return output(row); })))
            .add("status_topic", channel.status ? fmt::to_string(*channel.status) : "")
            .flag("hardware_timestamps", channel.hardware_timestamps)
            .add("restart", Fields{}.add("after", channel.restart.after).add("at_most", channel.restart.at_most).text())
            .add("tx_depth", channel.tx_depth ? fmt::to_string(*channel.tx_depth) : "")
            .text();
    }

    std::string route(const model::Route& route) {
        return Fields{}
            .add("name", string_literal(route.name))
            .number("from", route.from)
            .number("to", route.to)
            .add("ids", table("wire::MessageId", route.name + "_ids", rows_of(route.ids, id_literal)))
            .add("sent_ids", table("wire::MessageId", route.name + "_sent_ids", rows_of(route.sent_ids, id_literal)))
            .add("new_id", route.new_id ? "wire::MessageId" + id_literal(*route.new_id) : "")
            .flag("sends_fd", route.sends_fd)
            .add("min_gap", route.min_gap)
            .number("burst", route.burst)
            .number("queue", route.queue)
            .add("max_age", route.max_age)
            .add("sender", sender_literal(plan_.routes[index_in(system_.routes, route)].sender))
            .add("modes", modes_literal(route.modes))
            .text();
    }

    std::string gpu_group(const model::GpuGroup& group) {
        return Fields{}
            .add("name", string_literal(group.name))
            .add("members", indices(group.name + "_members", group.members))
            .text();
    }

    std::string gpu(const model::Gpu& gpu) {
        const auto text = [](const std::string& value) { return value.empty() ? value : string_literal(value); };
        return Fields{}
            .add("name", string_literal(gpu.name))
            .number("worker", plan::worker_of(system_, {model::RunsOn::Kind::gpu, index_in(system_.gpus, gpu)}))
            .add("backends",
                 table("executor::gpu::GpuBackend", gpu.name + "_backends", rows_of(gpu.backends, backend_literal)))
            .add("required", gpu.required ? backend_literal(*gpu.required) : "")
            .add("device", fmt::to_string(gpu.device))
            .number("memory_pool", gpu.memory_pool)
            .add("type", device_type_literal(gpu.filter.type))
            .add("vendor", text(gpu.filter.vendor))
            .add("device_name", text(gpu.filter.name))
            .add("program_cache", text(gpu.program_cache))
            .text();
    }

    const model::System& system_;
    const Names& names_;
    const plan::Plan plan_ = plan::make_plan(system_);
};

}  // namespace

std::string emit_tables(const model::System& system, const Names& names, const UserCode& user,
                        const std::string& opencl_source) {
    Code code{system};
    if (system.has_services()) code.line("#include <executor/service/detail/config.hpp>");
    if (system.dds) {
        code.line(
            "#ifndef EXECUTOR_HAS_DDS\n#error \"this system has 'dds', and executor was built without it: install "
            "cyclonedds-dev "
            "and libssl-dev, and build executor again\"\n#endif");
        code.line("#include <executor/dds/detail/config.hpp>\n#include <executor/dds/detail/forwarder.hpp>");
    }
    code.line("#include <executor/runtime/detail/adapters.hpp>\n\n#include \"gen/system.hpp\"\n");
    for (const auto& header : user.headers) code.line("#include \"{}\"", header.string());
    // Inside the runtime's own namespace, no name of the user's can hide one of the tables' types.
    code.line("\nnamespace executor::runtime::detail {{\nnamespace {{\n\nusing namespace std::chrono_literals;");
    code.line(
        "using ipc::detail::ChunkPoolConfig;\nusing ipc::detail::TopicConfig;\nusing "
        "rt::detail::ThreadConfig;\nnamespace wire = can::detail;");
    Fields fields = TableWriter{code, system, names}.write();
    if (!opencl_source.empty()) {
        code.line("\nconstexpr char opencl_source[] =");
        for (std::string_view rest = opencl_source; !rest.empty();) {
            const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
            rest.remove_prefix(line.size());
            code.line("    {}{}", string_literal(line), rest.empty() ? ";" : "");
        }
        fields.add("opencl_source", "{opencl_source, sizeof opencl_source - 1}");
    }
    code.line("\n}}  // namespace\n\nconstexpr SystemConfig generated_system =\n    {};", fields.text());
    code.line("\n}}  // namespace executor::runtime::detail");
    return code.text();
}

std::string emit_main(const model::System& system) {
    Code code{system};
    code.line("#include <executor/runtime/detail/config.hpp>\n\nint main(int argc, char** argv) {{");
    code.line(
        "    return executor::runtime::detail::run_main(executor::runtime::detail::generated_system, argc, argv);\n}}");
    return code.text();
}

}  // namespace executor::gen
