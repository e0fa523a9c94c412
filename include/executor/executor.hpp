#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <executor/executor_manager.hpp>
#include <executor/facade/auto_task.hpp>

namespace executor {

/// The run-time API: a bounded thread pool, realtime tasks and GPU executors. docs/api.md is its manual.
///
/// A submission that is refused fails its future at once with an ExecutorError, and no future is ever left unset.
/// Threads: any, tasks included. Realtime: only post() and push_realtime_task() are safe.
class Executor {
public:
    /// The shared one. In a generated program its pool is the system's, and the system's GPUs have their YAML names.
    [[nodiscard]] static Executor& instance();

    /// An independent one. Its destructor shuts it down, and waits for its tasks.
    Executor();
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    ~Executor();

    /// Starts the pool, which otherwise starts on first use. Fails while it is running; works again after a shutdown.
    bool initialize(const ExecutorConfig& config) { return initialize_ex(config).ok; }
    ExecutorResult initialize_ex(const ExecutorConfig& config);
    /// Stops the realtime tasks, the pool and the GPU executors. Queued work runs if `wait_for_tasks`, and otherwise
    /// fails; delayed tasks not yet queued fail either way. It waits for what is running, unless that is its caller.
    void shutdown(bool wait_for_tasks = true) { manager_.shutdown(wait_for_tasks); }
    /// Waits for the pool's queued and running tasks, and then for the GPU executors' jobs.
    void wait_for_completion();
    void set_failure_callback(FailureCallback callback);
    /// Turns the measuring of times on or off, in every executor.
    void enable_monitoring(bool on);

    template <class Function, class... Arguments>
    auto submit(Function&& function, Arguments&&... arguments) {
        return pool().submit(std::forward<Function>(function), std::forward<Arguments>(arguments)...);
    }

    /// 0 low, 1 normal, 2 high, 3 critical. A free worker always takes the highest that is queued.
    template <class Function, class... Arguments>
    auto submit_priority(int priority, Function&& function, Arguments&&... arguments) {
        return detail::promise_to([&](detail::Job& job) { pool().enqueue(job, priority, {}); },
                                  std::forward<Function>(function), std::forward<Arguments>(arguments)...);
    }

    /// As submit(), but waits this long for room in the queue.
    template <class Function, class... Arguments>
    auto submit_blocking(std::int64_t timeout_ms, Function&& function, Arguments&&... arguments) {
        return detail::promise_to([&](detail::Job& job) { pool().enqueue(job, 1, duration_of(timeout_ms)); },
                                  std::forward<Function>(function), std::forward<Arguments>(arguments)...);
    }

    template <class Function, class... Arguments>
    auto submit_delayed(std::int64_t delay_ms, Function&& function, Arguments&&... arguments) {
        return detail::promise_to([&](detail::Job& job) { pool().enqueue_delayed(job, duration_of(delay_ms)); },
                                  std::forward<Function>(function), std::forward<Arguments>(arguments)...);
    }

    /// A future for each, in order. Each is accepted or refused by itself.
    template <class Function>
    auto submit_batch(std::vector<Function> functions) {
        std::vector<decltype(submit(std::move(functions[0])))> futures;
        futures.reserve(functions.size());
        for (Function& function : functions) futures.push_back(submit(std::move(function)));
        return futures;
    }

    /// Runs at fixed multiples of the period from now, never beside itself. Returns an id, or "" if it was refused.
    template <class Function>
    std::string submit_periodic(std::int64_t period_ms, Function&& function) {
        detail::Job job = detail::plain_job(std::forward<Function>(function));
        return pool().add_periodic(job, duration_of(period_ms));
    }

    /// No further run starts. One that has begun goes on, and wait_for_completion() waits for it.
    bool cancel_task(const std::string& id) { return cancel_task_ex(id).ok; }
    ExecutorResult cancel_task_ex(const std::string& id);

    /// A task with no future. Returns false, and counts it, if the pool is full or has stopped.
    /// Realtime: safe once the pool has started. It never allocates or locks.
    template <class Function>
    [[nodiscard]] bool post(Function&& function, int priority = 1) {
        static_assert(detail::Job::fits<detail::PlainJob<std::decay_t<Function>>>,
                      "post() takes a callable of up to 64 bytes that moves without throwing; submit() takes any");
        detail::Job job = detail::plain_job(std::forward<Function>(function));
        return pool().try_enqueue(job, priority);
    }

    [[nodiscard]] AsyncExecutorStatus get_async_executor_status() const;

    bool register_realtime_task(const std::string& name, const RealtimeThreadConfig& config) {
        return register_realtime_task_ex(name, config).ok;
    }
    ExecutorResult register_realtime_task_ex(const std::string& name, const RealtimeThreadConfig& config);
    bool start_realtime_task(const std::string& name) { return start_realtime_task_ex(name).ok; }
    ExecutorResult start_realtime_task_ex(const std::string& name);
    /// Lets the current cycle finish. Returns false for an unknown name.
    bool stop_realtime_task(const std::string& name) { return stop_realtime_task_ex(name).ok; }
    ExecutorResult stop_realtime_task_ex(const std::string& name);

    /// Runs `function` in that task's next cycle. Realtime: as IRealtimeExecutor::push_task, with a name that exists
    /// as a std::string already. The _ex form allocates its message.
    template <class Function>
    bool push_realtime_task(const std::string& name, Function&& function) {
        detail::Job job = detail::plain_job(std::forward<Function>(function));
        return push(name, job) == ExecutorErrorCode::Ok;
    }
    template <class Function>
    ExecutorResult push_realtime_task_ex(const std::string& name, Function&& function) {
        detail::Job job = detail::plain_job(std::forward<Function>(function));
        return explain_realtime(name, push(name, job));
    }
    /// Throws ExecutorError for an unknown name.
    [[nodiscard]] RealtimeExecutorStatus get_realtime_executor_status(const std::string& name) const;

    /// The executor is running when this returns.
    bool register_gpu_executor(const std::string& name, const gpu::GpuExecutorConfig& config) {
        return register_gpu_executor_ex(name, config).ok;
    }
    ExecutorResult register_gpu_executor_ex(const std::string& name, const gpu::GpuExecutorConfig& config);

    /// As IGpuExecutor::submit_kernel. Throws ExecutorError for an unknown name.
    template <class Callable>
    std::future<void> submit_gpu(const std::string& name, Callable&& callable, const gpu::GpuTaskConfig& config = {}) {
        return gpu_named(name)->submit_kernel(std::forward<Callable>(callable), config);
    }

    /// Null if unknown. ExecutorManager says how long it is valid.
    [[nodiscard]] IGpuExecutor* get_gpu_executor(const std::string& name) const {
        return manager_.get_gpu_executor(name);
    }
    [[nodiscard]] std::vector<std::string> get_gpu_executor_names() const { return manager_.get_gpu_executor_names(); }
    /// Throws ExecutorError for an unknown name.
    [[nodiscard]] gpu::GpuExecutorStatus get_gpu_executor_status(const std::string& name) const {
        return gpu_named(name)->get_status();
    }
    [[nodiscard]] std::map<std::string, gpu::GpuExecutorStatus> get_all_gpu_executor_status() const;

    /// Names executors that share jobs: a form on the group runs on the member that is expected to finish first.
    bool register_gpu_group(const std::string& name, const std::vector<std::string>& members) {
        return register_gpu_group_ex(name, members).ok;
    }
    ExecutorResult register_gpu_group_ex(const std::string& name, const std::vector<std::string>& members);

    /// Runs exactly one of a job's forms: the one that is expected to cost least, and now and then another, to stay
    /// informed. It may first wait for the job's buffers, up to their timeout. Throws ExecutorError for an unknown
    /// name.
    template <class... Forms>
    std::future<void> submit_auto(const AutoTaskConfig& config, JobForm form,
                                  Forms... others) requires(std::is_same_v<Forms, JobForm>&&...) {
        std::array<JobForm, 1 + sizeof...(others)> forms{std::move(form), std::move(others)...};
        return place(config, forms);
    }
    std::future<void> submit_auto(const AutoTaskConfig& config, std::vector<JobForm> forms) {
        return place(config, forms);
    }
    /// With a CPU form that takes nothing, and a callable as for submit_gpu. With no GPU running, it is the CPU form.
    template <class CpuForm, class GpuForm>
    std::future<void> submit_auto(const AutoTaskConfig& config, CpuForm&& on_cpu,
                                  GpuForm&& on_gpu) requires(!std::is_same_v<std::decay_t<CpuForm>, JobForm>) {
        return submit_auto(config, JobForm::on_cpu([form = std::forward<CpuForm>(on_cpu)]() mutable { form(); }),
                           JobForm{false, {}, gpu::detail::make_work(std::forward<GpuForm>(on_gpu))});
    }

    /// Starts making the buffer's copy valid on that executor, or with no name on the host. It is a job that only
    /// reads.
    std::future<void> prefetch(const CoherentBuffer& buffer, const std::string& gpu_executor = {});

private:
    explicit Executor(ExecutorManager& shared);

    static Duration duration_of(std::int64_t milliseconds) noexcept;
    static ExecutorResult explain_realtime(const std::string& name, ExecutorErrorCode code);
    IAsyncExecutor& pool() { return *manager_.get_default_async_executor(); }
    ExecutorErrorCode push(const std::string& name, detail::Job& job) noexcept;
    [[nodiscard]] std::shared_ptr<IGpuExecutor> gpu_named(const std::string& name) const;
    /// Like prefetch(), it is in the placement library, so a program that calls neither links none of that.
    std::future<void> place(const AutoTaskConfig& config, std::span<JobForm> forms);

    std::unique_ptr<ExecutorManager> own_manager_;
    ExecutorManager& manager_;
};

}  // namespace executor
