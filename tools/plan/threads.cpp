#include "tools/plan/threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/plan/shared_memory.hpp"

namespace executor::plan {
namespace {

constexpr std::size_t longest_proc_name = 15;

// The runtime's own ordinary threads.
constexpr const char* exporter_name = "export";
constexpr const char* observer_name = "observe";
constexpr const char* sentinel_name = "sentinel";

}  // namespace

void name_threads(Plan& plan) {
    std::set<std::string> taken{exporter_name, observer_name, sentinel_name};
    const auto name = [&](Thread& thread) {
        thread.proc_name = thread.name.substr(0, longest_proc_name);
        for (int number = 2; !taken.insert(thread.proc_name).second; ++number) {
            const std::string suffix = fmt::format("~{}", number);
            thread.proc_name = thread.name.substr(0, longest_proc_name - suffix.size()) + suffix;
        }
    };
    name(plan.watchdog);
    for (Worker& worker : plan.workers) {
        if (worker.kind != Worker::Kind::pooled) name(worker);
    }
    for (Task& task : plan.tasks) {
        if (task.stage) name(task.stage->host_thread);
        if (task.stage && task.stage->fallback_thread) name(*task.stage->fallback_thread);
    }
}

std::vector<Thread> list_threads(const model::System& system, const Plan& plan,
                                 std::optional<gpu::GpuBackend> backend) {
    std::vector<Thread> threads{plan.watchdog};
    const auto is_pooled = [](const Worker& worker) { return worker.kind == Worker::Kind::pooled; };
    std::ranges::remove_copy_if(plan.workers, std::back_inserter(threads), is_pooled);
    for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
        const std::optional<Stage>& stage = plan.tasks[i].stage;
        if (!stage) continue;
        if (backend.value_or(system.gpus[system.tasks[i].runs_on.index].backends[0]) == gpu::GpuBackend::HOST)
            threads.push_back(stage->host_thread);
        if (stage->fallback_thread) threads.push_back(*stage->fallback_thread);
    }
    const auto add_ordinary = [&](const std::string& name) { threads.push_back({{{name}}, name}); };
    for (unsigned i = 0; i < system.pool.threads; ++i) add_ordinary(fmt::format("pool-{}", i));
    if (std::ranges::any_of(plan.workers, is_pooled)) add_ordinary("pool-timer");
    if (uses_iceoryx(system)) add_ordinary(exporter_name);
    if (!system.tasks.empty()) add_ordinary(observer_name);
    if (system.has_services()) add_ordinary("services");
    if (system.dds) threads.push_back({system.dds->thread, "dds"});
    add_ordinary(sentinel_name);
    return threads;
}

}  // namespace executor::plan
