#include <sched.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "gpu/backends.hpp"
#include "src/support/backend_names.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/support/threads.hpp"

namespace executor::runtime {
namespace {

using nlohmann::json;

/// Every thread of this process, by name and in the plan's form.
std::multimap<std::string, json> running_threads() {
    cpu_set_t all{};
    ::sched_getaffinity(0, sizeof all, &all);
    std::multimap<std::string, json> threads;
    for (const auto& [id, name] : test::list_threads()) {
        sched_param scheduling{};
        cpu_set_t cores{};
        if (::sched_getparam(id, &scheduling) != 0 || ::sched_getaffinity(id, sizeof cores, &cores) != 0) continue;
        json cpu;
        for (unsigned core = 0; core < CPU_SETSIZE && !CPU_EQUAL(&cores, &all); ++core) {
            if (CPU_ISSET(core, &cores)) cpu = core;
        }
        threads.emplace(name, json{{"priority", scheduling.sched_priority}, {"cpu", cpu}});
    }
    return threads;
}

void expect_planned(json planned, const std::multimap<std::string, json>& running, bool is_realtime) {
    for (auto [name, thread] : planned.items()) {
        ASSERT_EQ(running.count(name), 1U) << name;
        if (!is_realtime) thread["priority"] = running.find(name)->second["priority"];
        EXPECT_EQ(running.find(name)->second, thread) << name;
    }
    for (const auto& [name, thread] : running)
        EXPECT_TRUE(planned.contains(name) || thread["priority"] == 0) << name << " is realtime, and not in the plan";
}

TEST_F(TestbedLive, CatchesAFatalSignalByTheTimeThatItSaysItHasStarted) {
    command_at({0s, 60s});
    options_.backend = gpu::GpuBackend::HOST;
    const auto system =
        test::must(System::create(options_, [](const std::string&) {}, {.crashed = [](const Stats&) {}}));
    struct sigaction action {};
    static_cast<void>(system->run([] { return true; }, [&] { ::sigaction(SIGALRM, nullptr, &action); }));
    EXPECT_NE(action.sa_handler, SIG_DFL);
}

TEST_F(TestbedLive, RunsTheThreadsOfItsPlanAndNoOtherRealtimeOne) {
    command_at({0s, 60s});
    for (const auto backend : gpu::stage_backends) {
        if (!gpu::count_devices(backend)) continue;
        SCOPED_TRACE(name_of(backend));
        const test::Finished checked =
            test::run({EXECUTOR_GEN, "check", "--json", "--backend", std::string{name_of(backend)},
                       test::source_folder() / "tests/testbed/system.yaml"});
        const json planned = json::parse(checked.output.substr(0, checked.output.find("\n}\n") + 2)).at("threads");
        ASSERT_TRUE(planned.contains("start-main") && planned.contains("pool-timer"));
        EXPECT_EQ(planned.contains("host-multiply"), backend == gpu::GpuBackend::HOST);

        options_.backend = backend;
        std::multimap<std::string, json> running;
        static_cast<void>(
            test::must(System::create(options_, [](const std::string&) {}, {.crashed = [](const Stats&) {}}))->run([&] {
                running = running_threads();
                return true;
            }));

        expect_planned(planned, running, test::may_use_fifo());
    }
}

}  // namespace
}  // namespace executor::runtime
