#include <algorithm>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "src/pool/strands.hpp"
#include "src/rt/loop.hpp"
#include "src/rt/memory_lock.hpp"
#include "src/runtime/schedule/scheduler.hpp"

namespace executor::runtime {
namespace {

class ThreadScheduler final : public IScheduler {
public:
    ThreadScheduler(pool::ThreadPool* pool, bool best_effort, Notify notify)
        : pool_{pool}, best_effort_{best_effort}, notify_{std::move(notify)} {}
    ~ThreadScheduler() override { ThreadScheduler::stop(); }

    Result<void> host(Worker& worker) override {
        if (worker.is_pooled()) {
            if (!strands_) EXECUTOR_TRY(create_strands());
            worker.waker.bind(strands_->host(worker));
            return {};
        }
        auto loop = rt::Loop::create(std::string{worker.config.thread.name});
        EXECUTOR_TRY(loop);
        if (worker.descriptor >= 0) EXECUTOR_TRY((*loop)->watch(worker.descriptor));
        EXECUTOR_TRY(configure((*loop)->thread(), worker.config.thread));
        worker.waker.bind(**loop);
        hosts_.push_back({std::move(*loop), &worker});
        // Now, rather than after the seconds that a GPU driver may take to start.
        return hosts_.size() == 1 ? demand(rt::check_memory_lock(), memory_refused_) : Result<void>{};
    }

    Result<void> configure(rt::Thread& thread, const rt::detail::ThreadConfig& config) override {
        if (config.cpu >= 0) EXECUTOR_TRY(demand(thread.set_affinity({&config.cpu, 1}), affinity_refused_));
        return demand(thread.set_priority(config.priority), priority_refused_);
    }

    Result<void> lock_memory() override {
        // Under a limit, locking future memory could make a later allocation fail, which best effort must not do.
        return memory_refused_ ? Result<void>{} : demand(rt::lock_memory(), memory_refused_);
    }

    void start() override {
        for (const Host& host : hosts_) {
            if (host.worker->semaphore != nullptr) host.loop->watch(*host.worker->semaphore);
            host.loop->start(*host.worker);
        }
        if (timer_) timer_->start(*strands_);
    }

    void run_until(Time limit, const std::function<bool()>& done) override {
        constexpr std::chrono::milliseconds poll{10};
        while (!done() && monotonic_now() < limit)
            std::this_thread::sleep_until(std::min(limit, monotonic_now() + poll));
    }

    void stop() noexcept override {
        if (timer_) timer_->stop();
        for (const Host& host : hosts_) host.loop->stop();
    }

    [[nodiscard]] bool is_realtime() const noexcept override {
        return !priority_refused_ && !affinity_refused_ && !memory_refused_;
    }

private:
    struct Host {
        std::unique_ptr<rt::Loop> loop;
        Worker* worker;
    };

    Result<void> create_strands() {
        auto timer = rt::Loop::create("pool-timer");
        EXECUTOR_TRY(timer);
        timer_ = std::move(*timer);
        strands_.emplace(*pool_, *timer_);
        return {};
    }

    /// Under best effort, the first refusal of each kind is told, and the run goes on.
    Result<void> demand(const Result<void>& granted, bool& refused) {
        if (granted) return {};
        const Error& error = granted.error();
        if (!best_effort_) return Error{error.message, error.hint + "; or pass --best-effort to run without it"};
        if (!std::exchange(refused, true)) notify_("best effort: " + error.message);
        return {};
    }

    pool::ThreadPool* pool_;
    bool best_effort_;
    Notify notify_;
    bool priority_refused_ = false;
    bool affinity_refused_ = false;
    bool memory_refused_ = false;
    std::vector<Host> hosts_;
    std::unique_ptr<rt::Loop> timer_;
    std::optional<pool::Strands> strands_;
};

}  // namespace

std::unique_ptr<IScheduler> make_thread_scheduler(pool::ThreadPool* pool, bool best_effort, Notify notify) {
    return std::make_unique<ThreadScheduler>(pool, best_effort, std::move(notify));
}

}  // namespace executor::runtime
