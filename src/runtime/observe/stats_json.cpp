#include <nlohmann/json.hpp>

#include "can/service/fault_status.hpp"
#include "src/runtime/stats.hpp"
#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

using Json = nlohmann::ordered_json;

double microseconds(Duration duration) { return std::chrono::duration<double, std::micro>{duration}.count(); }

Json json_of(const monitor::LatencySummary& latency) {
    return {{"count", latency.count},
            {"p50_us", microseconds(latency.p50)},
            {"p99_us", microseconds(latency.p99)},
            {"max_us", microseconds(latency.max)}};
}

Json json_of(const InputStats& input) {
    Json json{{"complete", input.complete},   {"incomplete", input.incomplete}, {"timeouts", input.timeouts},
              {"too_short", input.too_short}, {"repeated", input.repeated},     {"ignored", input.ignored}};
    for (const auto& [name, lost, repeated, late, corrupt] : input.messages) {
        json["messages"][name] = {{"lost", lost}, {"repeated", repeated}, {"late", late}, {"corrupt", corrupt}};
    }
    return json;
}

Json json_of(const RouteStats& route) {
    return {{"matched", route.matched},         {"forwarded", route.forwarded}, {"limited", route.limited},
            {"overflows", route.overflows},     {"expired", route.expired},     {"failed", route.failed},
            {"latency", json_of(route.latency)}};
}

Json json_of(const OutputStats& output) {
    return {{"sent", output.sent},     {"substitutes", output.substitutes},       {"superseded", output.superseded},
            {"failed", output.failed}, {"missed_periods", output.missed_periods}, {"out_of_mode", output.out_of_mode}};
}

Json json_of(const TaskStats& task) {
    Json json{{"runs", task.runs},
              {"skipped", task.skipped},
              {"dropped", task.dropped},
              {"failures", task.failures},
              {"deadline_misses", task.deadline_misses},
              {"budget_overruns", task.budget_overruns},
              {"delay", json_of(task.delay)},
              {"run_time", json_of(task.run_time)},
              {"waiting", task.waiting},
              {"log_lines_lost", task.log_lines_lost},
              {"unwritten", task.unwritten},
              {"replaced_sends", task.replaced_sends},
              {"nan_sends", task.nan_sends},
              {"refused_sends", task.refused_sends},
              {"stale_reads", task.stale_reads},
              {"out_of_mode", task.out_of_mode}};
    if (!task.first_failure.empty()) json["first_failure"] = task.first_failure;
    if (task.stage) {
        json["dispatch"] = gpu::name_of(task.stage->dispatch);
        json["unarmed"] = task.stage->unarmed;
        json["awaited_in_place"] = task.stage->awaited_in_place;
        json["abandoned"] = task.stage->abandoned;
        json["fallbacks"] = task.stage->fallbacks;
        json["staged"] = task.stage->staged;
        if (!task.stage->leader.empty()) json["runs_with"] = task.stage->leader;
    }
    return json;
}

Json json_of(const TopicStats& topic) {
    Json json{{"written", topic.written}, {"exported", topic.exported}, {"not_exported", topic.not_exported}};
    if (topic.free_chunks) json["free_chunks"] = *topic.free_chunks;
    if (const auto& imported = topic.imported) {
        json.update({{"receive", imported->polls ? "poll" : "wait"},
                     {"received", imported->received},
                     {"lost", imported->lost},
                     {"refused", imported->refused},
                     {"timeouts", imported->timeouts},
                     {"future_stamps", imported->future_stamps}});
    }
    return json;
}

Json json_of(const GpuStats& gpu) {
    return {{"backend", gpu.backend},
            {"device", gpu.device},
            {"pool_used_bytes", gpu.pool_used},
            {"pool_size_bytes", gpu.pool_size}};
}

Json json_of(const ChainStats& chain) {
    Json json = json_of(chain.latency);
    json.update({{"deadline_misses", chain.deadline_misses},
                 {"lost", chain.lost()},
                 {"superseded", chain.superseded},
                 {"dropped", chain.dropped},
                 {"abandoned", chain.abandoned}});
    return json;
}

Json json_of(const SpinStats& spin) {
    return {{"time_us", microseconds(spin.time)}, {"caught", spin.caught}, {"samples", spin.samples}};
}

Json json_of(const StoreStats& store) {
    return {{"loaded", store.was_loaded ? 1 : 0}, {"writes", store.writes}, {"failures", store.failures}};
}

Json json_of(const ServiceStats& service) {
    Json json;
    for (const ServiceStats::Counter& counter : service.counters) json[std::string{counter.name}] = counter.value;
    return json;
}

Json json_of(const FaultStats& fault) {
    Json json{{"code", fault.code}, {"status", fault.status}, {"occurrences", fault.occurrences}};
    for (unsigned bit = 0; bit < can::fault_status::names.size(); ++bit)
        json[std::string{can::fault_status::names[bit]}] = fault.status >> bit & 1U;
    return json;
}

Json json_of(const dds::EndpointStatus& endpoint) {
    Json json{{"name", endpoint.ros_name}, {"type", endpoint.type}, {"matched", endpoint.matched}};
    for (const monitor::NamedCount& counter : endpoint.counters) json[std::string{counter.name}] = counter.value;
    if (!endpoint.refusal.empty()) json["refusal"] = endpoint.refusal;
    json["peers"] = Json::array();
    for (const auto& [name, mismatch] : endpoint.peers)
        json["peers"].push_back({{"name", name}, {"mismatch", mismatch}});
    return json;
}

Json json_of(const ChannelStats& channel);

template <class Entry>
Json by_name(const std::vector<Entry>& entries) {
    Json json = Json::object();
    for (const Entry& entry : entries) json[entry.name] = json_of(entry);
    return json;
}

Json json_of(const ChannelStats& channel) {
    return {{"interface", channel.interface},
            {"received", channel.received},
            {"sent", channel.sent},
            {"dropped", channel.dropped},
            {"overflows", channel.overflows},
            {"errors", channel.errors},
            {"state", channel.state},
            {"bus_offs", channel.bus_offs},
            {"link_losses", channel.link_losses},
            {"flood_rests", channel.flood_rests},
            {"wire_time_us", channel.wire_time ? Json(microseconds(*channel.wire_time)) : Json()},
            {"inputs", by_name(channel.inputs)},
            {"outputs", by_name(channel.outputs)}};
}

Json json_of(const Stats& stats) {
    Json json{
        {"system", stats.system},
        {"realtime", stats.realtime},
        {"virtual_time", stats.virtual_time},
        {"roudi", stats.roudi},
        {"elapsed_us", microseconds(stats.elapsed)},
        {"channels", by_name(stats.channels)},
        {"routes", by_name(stats.routes)},
        {"tasks", by_name(stats.tasks)},
        {"pool", {{"refused", stats.pool.refused}, {"failed", stats.pool.failed}, {"waiting", stats.pool.waiting}}},
        {"topics", by_name(stats.topics)},
        {"gpus", by_name(stats.gpus)},
        {"chains", by_name(stats.chains)},
        {"spins", by_name(stats.spins)},
        {"watchdog", {{"alarms", stats.watchdog_alarms}}},
        {"page_faults", stats.page_faults}};
    if (!stats.mode.empty())
        json.update(
            {{"mode", stats.mode}, {"mode_switches", stats.mode_switches}, {"modes_overruled", stats.modes_overruled}});
    if (stats.parameter_changes) json["parameter_changes"] = *stats.parameter_changes;
    if (const auto& recording = stats.recording) {
        json["recording"] = {{"lost_frames", recording->lost_frames},
                             {"lost_samples", recording->lost_samples},
                             {"lost_log_lines", recording->lost_log_lines}};
    }
    if (!stats.stores.empty()) json["stores"] = by_name(stats.stores);
    if (!stats.services.empty()) json["services"] = by_name(stats.services);
    if (!stats.faults.empty()) json["faults"] = by_name(stats.faults);
    if (const auto& dds = stats.dds) {
        json["dds"] = {{"interface", dds->interface},
                       {"state", dds->state},
                       {"address", dds->address},
                       {"secure", dds->is_secure},
                       {"link_losses", dds->link_losses},
                       {"warnings", dds->warnings},
                       {"last_warning", dds->last_warning},
                       {"publish", by_name(dds->publications)},
                       {"subscribe", by_name(dds->subscriptions)}};
    }
    return json;
}

std::string text_of(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Stats& stats) { return text_of(json_of(stats), 2) + "\n"; }

std::string to_status(const Stats& stats, const detail::SystemConfig& config) {
    Json status{{"format", 1}, {"stats", json_of(stats)}, {"topics", Json::object()}, {"types", Json::object()}};
    const auto describe = [&](const ipc::detail::TopicConfig& topic, const std::array<std::string_view, 3>& service) {
        status["topics"][std::string{topic.name}] = {{"service", service}, {"type", topic.type}, {"size", topic.size}};
    };
    for (const auto& topic : config.topics) {
        if (topic.exported) describe(topic, {"executor", config.name, topic.name});
    }
    for (const auto& import : config.imports) {
        if (!import.is_over_dds) describe(config.topics[import.topic], import.service);
    }
    for (const auto& [owner, name, type, offset, count, size, is_bounded, ros_owner, declared] : config.fields) {
        status["types"][std::string{owner}].push_back(
            {{"name", name}, {"type", type}, {"offset", offset}, {"count", count}, {"size", size}});
    }
    return text_of(status);
}

Result<std::string> find_counter(const Stats& stats, std::string_view path) {
    const Json all = json_of(stats);
    const Json* value = &all;
    for (std::string_view rest = path; value->is_object();) {
        std::string key{take_until(rest, '.')};
        // Some names have a dot of their own.
        if (std::string_view more = rest; value->contains(key + "." + std::string{take_until(more, '.')}))
            key += "." + std::string{take_until(rest, '.')};
        if (!value->contains(key)) {
            std::vector<std::string> known;
            for (const auto& item : value->items()) known.push_back(item.key());
            return Error{"", (key.empty() ? "it goes on; " : "for '" + excerpt(key) + "', ") + suggest(key, known)};
        }
        value = &(*value)[key];
        if (!value->is_object() && !rest.empty()) return Error{"", "it ends at '" + key + "'"};
    }
    return value->is_string() ? excerpt(value->get<std::string>(), 200) : text_of(*value);
}

}  // namespace executor::runtime
