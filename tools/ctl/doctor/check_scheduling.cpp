#include <fmt/format.h>

#include <future>
#include <map>

#include "src/rt/thread.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/doctor/finding.hpp"
#include "tools/plan/plan.hpp"

namespace executor::ctl {
namespace {

using Weight = Finding::Weight;

/// On a thread that only waits.
Result<void> try_on_thread(const std::function<Result<void>(rt::Thread&)>& attempt) {
    std::promise<void> done;
    const auto thread = rt::Thread::spawn("doctor", [future = done.get_future().share()] { future.wait(); });
    EXECUTOR_TRY(thread);
    Result<void> result = attempt(**thread);
    done.set_value();
    return result;
}

/// `list` is as in "0,2-3".
bool lists_core(std::string_view list, int core) {
    while (!list.empty()) {
        const std::string_view range = take_until(list, ',');
        const auto first = parse_number<int>(range.substr(0, range.find('-')));
        const auto last = parse_number<int>(range.substr(range.find('-') + 1));
        if (first && last && *first <= core && core <= *last) return true;
    }
    return false;
}

void check_priority(const model::System& system, Findings& findings) {
    const int priority = plan::priority_limit(system);
    if (try_on_thread([&](rt::Thread& thread) { return thread.set_priority(priority); }))
        return findings.push_back({Weight::ok, "priority", fmt::format("SCHED_FIFO {} is granted", priority)});
    findings.push_back(
        {Weight::problem, "priority", fmt::format("SCHED_FIFO {} is refused", priority),
         fmt::format(
             "echo \"$USER - rtprio {}\" | sudo tee -a /etc/security/limits.d/executor.conf  # and log in again",
             priority)});
}

/// Returns the pinned cores that exist.
std::vector<int> check_cores(const model::System& system, Findings& findings) {
    std::map<int, std::vector<std::string>> users;
    const auto note = [&](const auto& threads) {
        for (const model::Thread& thread : threads) {
            if (thread.cpu >= 0) users[thread.cpu].push_back(thread.name);
        }
    };
    note(system.channels);
    note(system.threads);
    note(system.gpus);
    std::vector<int> cores;
    for (const auto& [core, names] : users) {
        if (try_on_thread([cpu = core](rt::Thread& thread) { return thread.set_affinity({&cpu, 1}); })) {
            cores.push_back(core);
            continue;
        }
        findings.push_back(
            {Weight::problem, "cores", fmt::format("cpu {}, of {}, is not available", core, fmt::join(names, ", ")),
             fmt::format("echo 1 | sudo tee /sys/devices/system/cpu/cpu{}/online  # or choose another 'cpu'", core)});
    }
    if (cores.size() == users.size())
        findings.push_back(
            {Weight::ok, "cores",
             cores.empty() ? "no thread is pinned" : fmt::format("cpu {} can be used", fmt::join(cores, ", "))});
    return cores;
}

void check_isolation(std::vector<int> cores, const std::filesystem::path& root, Findings& findings) {
    const std::string isolated = first_line(root / "sys/devices/system/cpu/isolated");
    // The first core is left to the rest of the machine.
    std::erase(cores, 0);
    if (cores.empty()) return;
    if (std::ranges::all_of(cores, [&](int core) { return lists_core(isolated, core); }))
        return findings.push_back({Weight::ok, "isolation", fmt::format("cpu {} is isolated", isolated)});
    findings.push_back(
        {Weight::advice, "isolation", fmt::format("other processes can run on cpu {}", fmt::join(cores, ", ")),
         fmt::format("add isolcpus=managed_irq,domain,{} to the kernel's command line", fmt::join(cores, ","))});
}

void check_throttling(const model::System& system, const std::filesystem::path& root, Findings& findings) {
    const auto runtime = parse_number<double>(first_line(root / "proc/sys/kernel/sched_rt_runtime_us")).value_or(-1);
    const auto period = parse_number<double>(first_line(root / "proc/sys/kernel/sched_rt_period_us")).value_or(1e6);
    if (runtime < 0 || runtime >= period)
        return findings.push_back({Weight::ok, "throttling", "realtime threads are not throttled"});
    const model::Target& target = system.target;
    const bool is_assumed = target.realtime_period > Duration::zero() &&
                            runtime / period >= target.realtime_runtime / (1.0 * target.realtime_period);
    const bool polls = std::ranges::any_of(system.imports, &model::Import::polls);
    const std::string text = fmt::format("realtime threads get {:g} ms of each {:g}", runtime / 1000, period / 1000);
    if (is_assumed && !polls) return findings.push_back({Weight::ok, "throttling", text + ", as the target assumes"});
    findings.push_back({Weight::problem, "throttling",
                        text + (polls ? ", which stops a polling thread" : ", less than the target assumes"),
                        "sudo sysctl kernel.sched_rt_runtime_us=-1"});
}

void check_preemption(const std::filesystem::path& root, Findings& findings) {
    const std::string version = first_line(root / "proc/version");
    if (version.find("PREEMPT_RT") != std::string::npos)
        return findings.push_back({Weight::ok, "kernel", "it has PREEMPT_RT"});
    const bool is_jetson = std::filesystem::exists(root / "etc/nv_tegra_release");
    findings.push_back({Weight::advice, "kernel", "it lacks PREEMPT_RT, so a wake-up can take milliseconds",
                        is_jetson ? "sudo apt install nvidia-l4t-rt-kernel  # from NVIDIA's rt-kernel repository"
                                  : "sudo apt install linux-image-rt-$(dpkg --print-architecture)  # on Debian"});
}

void check_compaction(const std::filesystem::path& root, Findings& findings) {
    if (first_line(root / "proc/sys/vm/compact_unevictable_allowed") != "1")
        return findings.push_back({Weight::ok, "compaction", "locked pages stay where they are"});
    findings.push_back({Weight::advice, "compaction", "the kernel may move locked pages, which causes page faults",
                        "sudo sysctl vm.compact_unevictable_allowed=0"});
}

void check_governors(std::vector<int> cores, const std::filesystem::path& root, Findings& findings) {
    if (cores.empty()) cores.push_back(0);
    std::string governor;
    for (const int core : cores) {
        governor = first_line(root / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", core));
        if (governor.empty() || governor == "performance") continue;
        return findings.push_back(
            {Weight::advice, "governor", fmt::format("cpu {} has '{}', which slows it between frames", core, governor),
             "echo performance | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor"});
    }
    findings.push_back(
        {Weight::ok, "governor", governor.empty() ? "this kernel does not set the clock rate" : governor});
}

}  // namespace

void check_scheduling(const model::System& system, const std::filesystem::path& root, Findings& findings) {
    check_priority(system, findings);
    const std::vector<int> cores = check_cores(system, findings);
    check_isolation(cores, root, findings);
    check_throttling(system, root, findings);
    check_preemption(root, findings);
    check_compaction(root, findings);
    check_governors(cores, root, findings);
}

}  // namespace executor::ctl
