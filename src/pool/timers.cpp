#include "src/pool/timers.hpp"

#include <algorithm>
#include <utility>

#include "src/core/period.hpp"

namespace executor::pool {

using Code = ExecutorErrorCode;

/// One run of a periodic job. However it ends, the next release may follow.
class Timers::Release final : public executor::detail::IJob {
public:
    explicit Release(std::shared_ptr<Periodic> periodic) noexcept : periodic_{std::move(periodic)} {}
    Release(Release&&) noexcept = default;
    ~Release() override {
        if (periodic_) periodic_->posted.store(false, std::memory_order_release);
    }
    void run(executor::detail::IJobObserver& observer) noexcept override {
        if (!periodic_->cancelled.load()) periodic_->job->run(observer);
    }

private:
    std::shared_ptr<Periodic> periodic_;
};

Timers::~Timers() {
    close();
    join();
}

ThreadPool::Admission Timers::admit() {
    if (closed_) return Code::Stopped;
    if (delayed_.size() + periodic_.size() >= pool_.options().capacity) return Code::QueueFull;
    if (loop_) return Code::Ok;
    auto loop = rt::Loop::create("pool-timers");
    if (!loop) return Code::StartFailed;
    loop_ = std::move(*loop);
    loop_->start(*this);
    return Code::Ok;
}

ThreadPool::Admission Timers::add_delayed(Job& job, Duration delay) {
    const Time due = monotonic_now() + delay;
    const std::lock_guard lock{mutex_};
    if (const Code code = admit(); code != Code::Ok) return code;
    if (const auto added = delayed_.emplace(due, std::move(job)); added == delayed_.begin()) loop_->wake();
    return Code::Ok;
}

ThreadPool::Admission Timers::add_periodic(Job& job, Duration period, std::string& id) {
    static std::atomic<std::uint64_t> issued{0};  // for the process, so that no id means two things
    const std::lock_guard lock{mutex_};
    if (const Code code = admit(); code != Code::Ok) return code;
    const auto periodic = std::make_shared<Periodic>();
    periodic->job = std::move(job);
    periodic->id = id = "periodic-" + std::to_string(issued.fetch_add(1, std::memory_order_relaxed) + 1);
    periodic->period = period;
    periodic_.emplace(monotonic_now() + period, periodic);
    loop_->wake();
    return Code::Ok;
}

bool Timers::cancel(const std::string& id) {
    decltype(periodic_)::node_type cancelled;
    const std::lock_guard lock{mutex_};
    const auto found = std::ranges::find_if(periodic_, [&](const auto& entry) { return entry.second->id == id; });
    if (found == periodic_.end()) return false;
    cancelled = periodic_.extract(found);
    cancelled.mapped()->cancelled.store(true);
    return true;
}

void Timers::close() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    auto delayed = std::exchange(delayed_, {});
    const auto periodic = std::exchange(periodic_, {});
    lock.unlock();
    for (const auto& entry : periodic) entry.second->cancelled.store(true);
    for (auto& entry : delayed) pool_.abandon(entry.second, pool_.stopped_error());
}

void Timers::join() {
    std::call_once(joined_, [this] {
        if (loop_) loop_->stop();
    });
}

Time Timers::step() noexcept {
    const std::lock_guard lock{mutex_};
    const Time now = monotonic_now();
    while (!delayed_.empty() && delayed_.begin()->first <= now &&
           pool_.try_post(delayed_.begin()->second) == Code::Ok) {
        delayed_.erase(delayed_.begin());
    }
    while (!periodic_.empty() && periodic_.begin()->first <= now) {
        auto entry = periodic_.extract(periodic_.begin());
        Periodic& periodic = *entry.mapped();
        std::uint64_t releases = advance_releases(entry.key(), periodic.period, now);
        if (!periodic.posted.exchange(true, std::memory_order_acquire)) {
            Job release{std::in_place_type<Release>, entry.mapped()};
            if (pool_.try_post(release) == Code::Ok) --releases;
        }
        skipped_.add(releases);
        periodic_.insert(std::move(entry));
    }
    Time next = delayed_.empty() ? never : delayed_.begin()->first;
    if (next <= now) next = now + std::chrono::milliseconds{1};  // the queue was full
    return periodic_.empty() ? next : std::min(next, periodic_.begin()->first);
}

}  // namespace executor::pool
