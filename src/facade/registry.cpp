#include "src/facade/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "src/facade/exit.hpp"
#include "src/facade/system_executors.hpp"
#include "src/rt/scheduling.hpp"
#include "src/support/failure.hpp"
#include "src/support/text.hpp"

namespace executor::detail {
namespace {

using Code = ExecutorErrorCode;

ExecutorResult check(const ExecutorConfig& config) {
    const auto invalid = [](const auto& error) { return refusal(Code::InvalidArgument, error); };
    if (config.max_threads != 0 && config.min_threads > config.max_threads) {
        return invalid(
            Error{fmt::format("min_threads is {}, but max_threads is {}", config.min_threads, config.max_threads),
                  "lower the first, or raise the second"});
    }
    if (std::max(config.min_threads, config.max_threads) > 1024)
        return invalid(Error{"a pool has at most 1024 threads"});
    if (config.queue_capacity == 0 || config.queue_capacity > 1U << 24U) {
        return refusal(Code::InvalidQueueSize,
                       {fmt::format("queue_capacity is {}", config.queue_capacity), "choose 1 to 16777216"});
    }
    if (config.task_timeout_ms < 0) return invalid(Error{"task_timeout_ms is negative", "give 0 for no timeout"});
    if (!std::isfinite(config.power_watts) || config.power_watts < 0)
        return invalid(
            Error{fmt::format("power_watts is {}", config.power_watts), "give what a busy core draws, or 0"});
    return rt::check_priority(config.thread_priority);
}

ExecutorResult taken(const std::string& name) {
    return refusal(Code::DuplicateName, {fmt::format("the name '{}' is taken", name), "choose another"});
}

}  // namespace

Registry::Registry(bool is_shared)
    : is_shared_{is_shared},
      supervision_{is_shared ? monitor::Supervision::shared() : std::make_shared<monitor::Supervision>()} {}

pool::PoolExecutor* Registry::pool() const noexcept {
    pool::PoolExecutor* const of_system = is_shared_ ? SystemExecutors::pool() : nullptr;
    return of_system != nullptr ? of_system : pool_.load(std::memory_order_acquire);
}

pool::PoolExecutor& Registry::started_pool() {
    if (pool::PoolExecutor* const started = pool()) return *started;
    const std::lock_guard lock{mutex_};
    if (pools_.empty() && shut_down_) {
        // One that refuses everything, and needs no thread for that.
        pools_.push_back(
            std::make_unique<pool::PoolExecutor>(pool::PoolOptions{.threads = 0, .supervision = supervision_}));
        pools_.back()->close(false);
        pool_.store(pools_.back().get(), std::memory_order_release);
    } else if (pools_.empty()) {
        if (const auto result = start_pool_locked({}); !result) throw ExecutorError{result.error_code, result.message};
    }
    return *pools_.back();
}

ExecutorResult Registry::start_pool(const ExecutorConfig& config) {
    if (auto valid = check(config); !valid) return valid;
    const std::lock_guard lock{mutex_};
    if (const auto* current = pool(); current != nullptr && current->get_status().is_running) {
        return refusal(Code::AlreadyRunning,
                       {"the pool is already running", current == pool_.load()
                                                           ? "initialize before the first use, or shut down first"
                                                           : "it is the system's: set `pool` in the YAML file"});
    }
    return start_pool_locked(config);
}

ExecutorResult Registry::start_pool_locked(const ExecutorConfig& config) {
    const std::size_t threads =
        config.max_threads != 0 ? config.max_threads : std::max<std::size_t>(config.min_threads, rt::usable_cores());
    auto created =
        std::make_unique<pool::PoolExecutor>(pool::PoolOptions{.threads = static_cast<unsigned>(threads),
                                                               .capacity = config.queue_capacity,
                                                               .timeout = from_milliseconds(config.task_timeout_ms),
                                                               .work_stealing = config.enable_work_stealing,
                                                               .monitoring = config.enable_monitoring,
                                                               .kind = rt::Thread::Kind::ordinary,
                                                               .supervision = supervision_});
    if (auto started = created->pool().start(config.cpu_affinity, config.thread_priority); !started) return started;
    pool_.store(pools_.emplace_back(std::move(created)).get(), std::memory_order_release);
    if (std::exchange(cpu_watts_, config.power_watts) != config.power_watts) ++epoch_;
    return {};
}

ExecutorResult Registry::add_realtime(const std::string& name, const RealtimeThreadConfig& config) {
    if (name.empty()) return refusal(Code::EmptyName, {"the realtime task's name is empty", "give it one"});
    if (auto valid = rt::CycleExecutor::check(config); !valid) return valid;
    auto added =
        std::make_unique<Realtime>(Realtime{name, std::make_unique<rt::CycleExecutor>(name, config, supervision_)});
    const std::lock_guard lock{mutex_};
    const auto has_the_name = [&](const auto& entry) {
        return entry->name == name && (!entry->retired || entry->executor->get_status().is_running);
    };
    if (std::ranges::any_of(realtime_, has_the_name)) return taken(name);
    added->earlier = latest_realtime_.load(std::memory_order_relaxed);
    latest_realtime_.store(realtime_.emplace_back(std::move(added)).get(), std::memory_order_release);
    return {};
}

rt::CycleExecutor* Registry::realtime(const std::string& name) const noexcept {
    const Realtime* entry = latest_realtime_.load(std::memory_order_acquire);
    while (entry != nullptr && entry->name != name) entry = entry->earlier;
    return entry != nullptr ? entry->executor.get() : nullptr;
}

std::unique_ptr<IGpuExecutor> Registry::create_gpu(const gpu::GpuExecutorConfig& config, ExecutorResult& result) {
    auto created = gpu::DeviceExecutor::create(config, supervision_, result);
    if (created && config.backend != gpu::GpuBackend::HOST)
        shut_down_before_drivers_exit(shared_from_this(), config.backend);
    return created;
}

ExecutorResult Registry::check_gpu_name(const std::string& name) const {
    const std::lock_guard lock{mutex_};
    return check_gpu_name_locked(name);
}

ExecutorResult Registry::check_gpu_name_locked(const std::string& name) const {
    if (name.empty()) return refusal(Code::EmptyName, {"the GPU executor's name is empty", "give it one"});
    const auto entry = gpus_.find(name);
    const bool is_systems = is_shared_ && (std::ranges::count(SystemExecutors::gpu_names(), name) > 0 ||
                                           SystemExecutors::groups().contains(name));
    if (const auto group = groups_.find(name); group != groups_.end() && !group->second.retired) return taken(name);
    // A job of the retired one may be asking, and could not wait for its own end.
    const bool is_own =
        entry != gpus_.end() && (!entry->second.retired || entry->second.executor->get_status().is_running ||
                                 supervision_->is_served_by_this_thread());
    return is_systems || is_own ? taken(name) : ExecutorResult{};
}

ExecutorResult Registry::add_gpu(const std::string& name, std::unique_ptr<IGpuExecutor> executor) {
    Gpu entry{std::move(executor)};  // what it replaces goes without the lock
    const std::lock_guard lock{mutex_};
    if (auto free = check_gpu_name_locked(name); !free) return free;
    std::swap(gpus_[name], entry);
    groups_.erase(name);
    ++epoch_;
    return {};
}

ExecutorResult Registry::add_group(const std::string& name, const std::vector<std::string>& members) {
    if (name.empty()) return refusal(Code::EmptyName, {"the group's name is empty", "give it one"});
    if (members.empty())
        return refusal(Code::InvalidArgument, {fmt::format("the group '{}' is empty", name), "list GPU executors"});
    const std::vector<std::string> known = gpu_names();
    for (const std::string& member : members) {
        if (std::ranges::count(known, member) == 0) return refusal(Code::NotFound, unknown_gpu(member));
        if (std::ranges::count(members, member) > 1) {
            return refusal(Code::InvalidArgument,
                           {fmt::format("'{}' is in the group '{}' twice", member, name), "list each executor once"});
        }
    }
    const std::lock_guard lock{mutex_};
    if (auto free = check_gpu_name_locked(name); !free) return free;
    groups_[name] = {members};
    ++epoch_;
    return {};
}

std::vector<std::string> Registry::group(const std::string& name) const {
    const std::lock_guard lock{mutex_};
    if (const auto entry = groups_.find(name); entry != groups_.end()) return entry->second.members;
    return is_shared_ ? SystemExecutors::groups()[name] : std::vector<std::string>{};
}

Error Registry::unknown_gpu(const std::string& name) const {
    if (!group(name).empty()) {
        return {fmt::format("'{}' is a group, not a GPU executor", name),
                "name one of its members, or give it a job with submit_auto and JobForm::on_gpu"};
    }
    const std::vector<std::string> known = gpu_names();
    return {fmt::format("there is no GPU executor '{}'", name),
            known.empty() ? "register it first" : suggest(name, known)};
}

double Registry::cpu_watts() const {
    const double of_system = is_shared_ ? SystemExecutors::cpu_watts() : 0;
    const std::lock_guard lock{mutex_};
    return of_system > 0 ? of_system : cpu_watts_;
}

std::uint64_t Registry::epoch() const noexcept { return epoch_.load() + (is_shared_ ? SystemExecutors::epoch() : 0); }

[[gnu::hot]] std::shared_ptr<IGpuExecutor> Registry::gpu(const std::string& name) const {
    {
        const std::lock_guard lock{mutex_};
        if (const auto entry = gpus_.find(name); entry != gpus_.end()) return entry->second.executor;
    }
    return is_shared_ ? SystemExecutors::gpu(name) : nullptr;
}

std::vector<std::string> Registry::gpu_names() const {
    std::set<std::string> names;
    if (is_shared_) {
        for (std::string& name : SystemExecutors::gpu_names()) names.insert(std::move(name));
    }
    const std::lock_guard lock{mutex_};
    for (const auto& entry : gpus_) names.insert(entry.first);
    return {names.begin(), names.end()};
}

void Registry::shutdown(bool wait_for_tasks) {
    std::vector<rt::CycleExecutor*> cycles;
    std::vector<pool::PoolExecutor*> pools;
    std::vector<std::shared_ptr<IGpuExecutor>> gpus;
    {
        const std::lock_guard lock{mutex_};
        shut_down_ = true;
        for (const auto& entry : realtime_) {
            entry->retired = true;
            cycles.push_back(entry->executor.get());
        }
        std::ranges::transform(pools_, std::back_inserter(pools), [](const auto& entry) { return entry.get(); });
        for (auto& entry : groups_) entry.second.retired = true;
        for (auto& entry : gpus_) {
            entry.second.retired = true;
            gpus.push_back(entry.second.executor);
        }
    }
    // Producers before consumers, so that work in flight can still hand on to the next. Whatever is to be discarded
    // goes first, though, since a running task may be waiting for it.
    const bool may_wait = !supervision_->is_served_by_this_thread();
    for (auto* cycle : cycles) cycle->close();
    if (!wait_for_tasks || !may_wait) {
        for (auto* pool : pools) pool->close(wait_for_tasks);
        for (const auto& gpu : gpus) {
            if (auto* own = dynamic_cast<gpu::DeviceExecutor*>(gpu.get())) own->close(wait_for_tasks);
        }
    }
    if (!may_wait) return;
    for (auto* cycle : cycles) cycle->stop();
    for (auto* pool : pools) {
        pool->close(wait_for_tasks);
        pool->join();
    }
    for (const auto& gpu : gpus) gpu->stop();
}

}  // namespace executor::detail
