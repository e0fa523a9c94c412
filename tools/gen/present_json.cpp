#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "src/support/backend_names.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/gen/present.hpp"
#include "tools/model/sections.hpp"
#include "tools/plan/threads.hpp"

namespace executor::gen {
namespace {

using analysis::Bound;
using Json = nlohmann::json;

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json microseconds(Duration time) {
    return time >= analysis::unbounded ? Json() : Json(std::chrono::duration<double, std::micro>{time}.count());
}

Json json_of(const Bound& bound) {
    Json json;
    json[bound.kind == Bound::Kind::chain ? "bound_us" : "response_us"] =
        bound.time ? microseconds(*bound.time) : Json();
    json["deadline_us"] = bound.deadline > Duration::zero() ? microseconds(bound.deadline) : Json();
    json["met"] = bound.time && (bound.is_missed() || bound.guess.message.empty()) ? Json(!bound.is_missed()) : Json();
    if (!bound.time) json["not_analysed"] = bound.gap.message;
    if (bound.time && !bound.guess.message.empty()) json["not_proved"] = bound.guess.message;
    if (!bound.loss.message.empty()) json["can_lose"] = bound.loss.message;
    if (bound.on_fallbacks) json["on_fallback_us"] = microseconds(*bound.on_fallbacks);
    for (const auto& [mode, time] : bound.by_mode) json["modes_us"][mode] = microseconds(time);
    if (bound.kind == Bound::Kind::message) json["ours"] = bound.is_ours;
    if (bound.kind == Bound::Kind::message || bound.kind == Bound::Kind::route) return json;
    for (const auto& [backend, time] : bound.by_backend) json["backends_us"][backend] = microseconds(time);
    for (const analysis::Part& part : bound.parts)
        json["parts"].push_back({{"what", part.what}, {"us", microseconds(part.time)}});
    return json;
}

/// A name that several systems have is given as SYSTEM.NAME.
Json threads_of(std::span<const model::System> systems, std::optional<gpu::GpuBackend> backend) {
    std::multimap<std::string, std::pair<std::string, Json>> found;
    for (const model::System& system : systems) {
        const plan::Plan plan = plan::make_plan(system);
        for (const plan::Thread& thread : list_threads(system, plan, backend)) {
            Json json{{"priority", thread.priority}, {"cpu", thread.cpu >= 0 ? Json(thread.cpu) : Json()}};
            for (const auto& spin : plan.spins) {
                if (plan.workers[*plan.edges[spin.topic].writer].proc_name == thread.proc_name)
                    json["spins_us"][system.edges[spin.topic].name] = microseconds(spin.length);
            }
            found.emplace(thread.proc_name, std::pair{system.name, std::move(json)});
        }
    }
    Json threads = Json::object();
    for (const auto& [name, entry] : found)
        threads[found.count(name) > 1 ? fmt::format("{}.{}", entry.first, name) : name] = entry.second;
    return threads;
}

Duration duration_in(const Json& latency, const char* key) {
    return Duration{std::llround(std::clamp(latency.at(key).get<double>(), 0.0, 1e15) * 1000)};
}

Duration budget_of(const model::System& system, std::size_t index, const Json& stats) {
    const model::Task& task = system.tasks[index];
    const model::Pass pass = pass_of(system, index);
    for (const auto& [backend, budget] : pass.backend_budgets) {
        if (stats.at("gpus").at(system.gpus[task.runs_on.index].name).at("backend") == name_of(backend)) return budget;
    }
    return pass.budget;
}

/// Of the backend that the run had.
Duration bound_of(const model::Chain& chain, const analysis::Verdict& verdict, const Json& stats) {
    const auto bound = std::ranges::find_if(verdict.timing.bounds, [&](const Bound& each) {
        return each.kind == Bound::Kind::chain && each.location.file == chain.location.file &&
               std::pair{each.location.line, each.location.column} ==
                   std::pair{chain.location.line, chain.location.column};
    });
    Duration time = bound->time.value_or(Duration::zero());
    const auto has_fallen_back = [](const Json& task) { return task.value("fallbacks", std::uint64_t{0}) > 0; };
    const bool is_degraded =
        bound->time && std::any_of(stats.at("tasks").begin(), stats.at("tasks").end(), has_fallen_back);
    if (is_degraded) time = std::max(time, bound->on_fallbacks.value_or(time));
    if (const Json& gpus = stats.at("gpus"); gpus.size() == 1 && !is_degraded) {
        const auto own = bound->by_backend.find(gpus.front().at("backend").get<std::string>());
        if (own != bound->by_backend.end()) time = own->second;
    }
    if (time >= analysis::unbounded || !bound->time) return Duration::zero();
    const model::Chain& joined = *std::ranges::find(verdict.whole.chains, chain.id, &model::Chain::id);
    const model::Edge* input = joined.input ? &verdict.whole.edges[*joined.input] : nullptr;
    // A run counts a sample over DDS from its origin on the other board, and a frame from its arrival.
    if (!joined.lead) return input != nullptr && input->subscription ? Duration::zero() : time;
    if (input != nullptr && !input->imported) {
        for (const auto& part : joined.lead->parts) time -= part.second;
    }
    return time;
}

std::vector<Measurement> compare(const model::System& system, const Json& stats, const analysis::Verdict& verdict,
                                 model::Diagnostics& diagnostics) {
    std::vector<Measurement> rows;
    const auto add = [&](const model::Named& named, Bound::Kind kind, const Json& latency,
                         Duration limit) -> Measurement& {
        Measurement& row =
            rows.emplace_back(Measurement{kind, named.name, latency.at("count").get<std::uint64_t>(),
                                          duration_in(latency, "p99_us"), duration_in(latency, "max_us"), limit});
        if (row.count == 0)
            diagnostics.warning(named.location,
                                {fmt::format("{} '{}' never ran, so nothing was measured", name_of(kind), row.name)});
        if (!row.exceeds()) return row;
        const bool is_task = kind == Bound::Kind::task;
        diagnostics.error(named.location,
                          {fmt::format("{} '{}' took {}, but its {} is {}", name_of(kind), row.name,
                                       format_duration(row.max), is_task ? "budget" : "bound", format_duration(limit)),
                           is_task ? "make it faster, or raise its 'budget'; a run's time includes what preempted it"
                                   : "a budget was overrun, or the board's overheads are above its target's"});
        return row;
    };
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        if (system.tasks[i].leader) continue;
        const Json& task = stats.at("tasks").at(system.tasks[i].name);
        add(system.tasks[i], Bound::Kind::task, task.at("run_time"), budget_of(system, i, stats)).overruns =
            task.at("budget_overruns").get<std::uint64_t>();
        if (const auto unwritten = task.value("unwritten", std::uint64_t{0});
            unwritten > 0 && system.tasks[i].always_writes == true) {
            diagnostics.error(system.tasks[i].location, {fmt::format("task '{}' left an output unwritten {} times",
                                                                     system.tasks[i].name, unwritten),
                                                         "give it 'always_writes: false'"});
        }
    }
    for (const model::Chain& chain : system.chains) {
        const Json& own = stats.at("chains").at(chain.name);
        const auto count = [&](const char* key) { return own.value(key, std::uint64_t{0}); };
        add(chain, Bound::Kind::chain, own, bound_of(chain, verdict, stats)).lost = count("lost");
        if (count("lost") == 0) continue;
        diagnostics.error(
            chain.location,
            {fmt::format("chain '{}' lost samples: {} superseded, {} dropped and {} abandoned", chain.name,
                         count("superseded"), count("dropped"), count("abandoned")),
             "the run's summary names the task or message; its times are only of the samples that arrived"});
    }
    return rows;
}

void add_lists(Json& json) {
    for (const char* list : {"messages", "routes", "tasks", "chains", "buses", "cores", "gpus", "threads"})
        json[list] = Json::object();
}

void add_board(Json& json, const analysis::Verdict& verdict, std::optional<gpu::GpuBackend> backend,
               std::span<const Measurement> measured) {
    add_lists(json);
    json["threads"] = threads_of(verdict.systems, backend);
    const analysis::Timing& timing = verdict.timing;
    for (const Bound& bound : timing.bounds) json[std::string{name_of(bound.kind)} + "s"][bound.name] = json_of(bound);
    for (const auto& [list, loads] :
         {std::pair{"buses", &timing.buses}, {"cores", &timing.cores}, {"gpus", &timing.gpus}}) {
        for (const analysis::Load& load : *loads) json[list][load.name]["load"] = load.share();
    }
    for (const analysis::Load& bus : timing.buses) json["buses"][bus.name]["unrated"] = bus.unrated;
    if (timing.mode_switch) json["mode_switch_us"] = microseconds(*timing.mode_switch);
    json["summary"] = summarise(timing).text;
    for (const Measurement& row : measured) {
        json["measured"][std::string{name_of(row.kind)} + "s"][row.name] = {
            {"count", row.count},
            {"p99_us", microseconds(row.p99)},
            {"max_us", microseconds(row.max)},
            {"limit_us", row.limit > Duration::zero() ? microseconds(row.limit) : Json()},
            {"lost", row.lost},
            {"exceeded", row.exceeds() || row.lost > 0}};
    }
    const analysis::Memory& memory = verdict.memory;
    json["memory"] = {{"host_bytes", memory.total},
                      {"shared_bytes", memory.shared},
                      {"gpu_bytes", memory.gpu},
                      {"lock_limit_bytes", memory.lock_limit}};
    for (const analysis::Region& region : memory.regions)
        json["memory"]["regions"].push_back({{"what", region.name}, {"bytes", region.bytes}});
    json["assumptions"] = timing.assumptions;
}

}  // namespace

std::string to_json(std::span<const analysis::Verdict> boards, std::optional<gpu::GpuBackend> backend,
                    std::span<const std::vector<Measurement>> measured, const model::Diagnostics& diagnostics) {
    Json json{{"ok", diagnostics.errors() == 0}, {"diagnostics", diagnostics.text()}};
    if (boards.empty()) add_lists(json);
    for (std::size_t i = 0; i < boards.size(); ++i)
        add_board(boards.size() > 1 ? json["boards"][boards[i].whole.board] : json, boards[i], backend, measured[i]);
    return text_of(json);
}

Result<void> read_measured(const std::filesystem::path& stats, std::span<const analysis::Verdict> boards,
                           std::span<std::vector<Measurement>> measured, model::Diagnostics& diagnostics) {
    const auto text = read_file(stats, std::size_t{64} << 20U);
    EXECUTOR_TRY(text);
    try {
        const Json json = Json::parse(*text);
        const std::string name = json.at("system").get<std::string>();
        const auto system_on = [&](const analysis::Verdict& each) { return model::index_named(each.systems, name); };
        const auto board = std::ranges::find_if(boards, [&](const auto& each) { return system_on(each).has_value(); });
        if (board == boards.end()) {
            return Error{fmt::format("'{}' is from the system '{}'", stats.string(), excerpt(name)),
                         "check that system's file with it"};
        }
        if (json.at("virtual_time").get<bool>()) {
            return Error{
                fmt::format("'{}' is from virtual time, where each task takes exactly its budget", stats.string()),
                "run on the board, or replay with --speed 1"};
        }
        if (!json.at("realtime").get<bool>()) {
            diagnostics.warning({}, {fmt::format("'{}' is from a run without realtime rights", stats.string()),
                                     "its times may be far too long"});
        }
        std::ranges::move(compare(board->systems[*system_on(*board)], json, *board, diagnostics),
                          std::back_inserter(measured[static_cast<std::size_t>(board - boards.begin())]));
        return {};
    } catch (const Json::exception& error) {
        const std::string_view reason = error.what();
        return Error{
            fmt::format("'{}' does not fit: {}", stats.string(), excerpt(reason.substr(reason.find(' ') + 1), 200)),
            "give what a program built from this file wrote with --stats"};
    }
}

}  // namespace executor::gen
