#include "gpu/executor/stream.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "src/core/clock.hpp"
#include "src/monitor/tally.hpp"

namespace executor::gpu {
namespace {

using namespace std::chrono_literals;

std::future<void> future_of(const std::exception_ptr& failure) {
    std::promise<void> promise;
    failure ? promise.set_exception(failure) : promise.set_value();
    return promise.get_future();
}

/// Keeps the first failure of a job, and returns whether there was none this time.
template <class T>
bool note(StreamJob& job, const Result<T>& result) {
    if (!result && !job.failure) job.failure = exception_of(ExecutorErrorCode::DeviceError, result.error());
    return static_cast<bool>(result);
}

}  // namespace

void StreamRequest::answer(const std::exception_ptr& failure) const {
    if (future != nullptr) *future = future_of(failure);
}

/// Marks the thread that has a stream to itself.
class Stream::Turn {
public:
    explicit Turn(Stream& held) noexcept
        : stream{held}, outer{std::exchange(innermost, this)}, serving_{*held.ledger_.supervision} {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { innermost = outer; }

    static inline thread_local const Turn* innermost = nullptr;
    Stream& stream;
    const Turn* outer;

private:
    monitor::Supervision::Serving serving_;
};

[[gnu::hot]] Stream* Stream::of_this_thread(const Ledger& ledger) noexcept {
    const Turn* turn = Turn::innermost;
    while (turn != nullptr && &turn->stream.ledger_ != &ledger) turn = turn->outer;
    return turn != nullptr ? &turn->stream : nullptr;
}

[[gnu::hot]] bool Stream::is_held_by_this_thread() const noexcept {
    const Turn* turn = Turn::innermost;
    while (turn != nullptr && &turn->stream != this) turn = turn->outer;
    return turn != nullptr;
}

/// A synchronous job cannot wait for the callable that submits it. A callable's copy belongs between the launches
/// around it, until the callable has queued a job that the copy must follow.
[[gnu::hot]] bool Stream::nests(const StreamRequest& request) noexcept {
    if (!is_held_by_this_thread()) return false;
    if (request.config.async && request.future != nullptr) copies_nest_ = false;
    return !request.config.async || copies_nest_;
}

Stream::Stream(IDevice& device, Ledger& ledger, int priority, std::unique_ptr<IStream> native)
    : device_{device},
      ledger_{ledger},
      priority_{priority},
      // Where the CPU plays the device, spinning would take a core from the work itself.
      spin_time_{std::min<Duration>(ledger.config.spin_time_us * 1us, device.traits().is_cpu ? 50us : longest_wait)},
      native_{std::move(native)},
      selected_{priority} {}

Result<std::shared_ptr<Stream>> Stream::create(IDevice& device, Ledger& ledger, int priority) {
    const DeviceScope scope{device};
    auto native = device.create_stream();
    EXECUTOR_TRY(native);
    EXECUTOR_TRY((*native)->select(priority));
    auto loop = rt::Loop::create("stream-" + ledger.config.name, rt::Thread::Kind::ordinary);
    EXECUTOR_TRY(loop);
    std::shared_ptr<Stream> stream{new Stream{device, ledger, priority, std::move(*native)}};
    stream->loop_ = std::move(*loop);
    stream->loop_->start(*stream);
    return stream;
}

Stream::~Stream() {
    loop_->stop();
    retirer_.loop.reset();
    set_spinning(false);
}

[[gnu::hot]] StreamJobs::iterator Stream::admit(const StreamRequest& request) {
    // The stream's thread had all of this last, so ask for the lines together instead of one by one.
    prefetch_for_write(&waiting_);
    prefetch_for_write(&enqueued_);
    loop_->warm_up();
    if (spare_.empty()) spare_.emplace_back();
    const auto job = spare_.begin();
    for (const void* part : std::array<const void*, 4>{&*job, &job->work, &job->config, &job->config.priority})
        prefetch_for_write(part);
    job->is_kernel = request.future != nullptr;
    job->launched = job->finished = false;
    const bool monitored = job->is_kernel && ledger_.supervision->monitors(ledger_.config.enable_monitoring);
    job->weight = monitored ? monitor::sample_weight(ledger_.kernels++) : 0;
    job->number = ledger_.submitted.load(std::memory_order_relaxed);
    job->work = std::move(request.work);
    job->config = request.config;
    ledger_.submitted.store(job->number + 1, std::memory_order_release);
    if (!is_idle()) ++ledger_.queued;
    waiting_.splice(waiting_.end(), spare_, job);
    return job;
}

void Stream::note_startable() noexcept {
    startable_.store(!waiting_.empty() && waiting_.front().config.async, std::memory_order_relaxed);
}

[[gnu::hot]] void Stream::submit(const StreamRequest& request, Ledger::Lock& lock) {
    const auto job = admit(request);
    if (job->is_kernel) *request.future = std::move(job->future);
    note_startable();
    lock.unlock();
    loop_->wake();
}

[[gnu::hot]] std::exception_ptr Stream::run_on_caller(const StreamRequest& request, Ledger::Lock& lock) {
    const auto own = admit(request);
    ledger_.wait(lock, [&] { return enqueued_.empty() && waiting_.begin() == own; });
    lock.unlock();
    const Turn turn{*this};
    const DeviceScope scope{device_};
    own->slot = {.timed = own->weight > 0};
    if (!own->failure) enqueue(*own);
    if (ready_.empty()) make_ready_futures();
    note(*own, native_->wait());
    std::exception_ptr failure = own->failure;
    if (failure) {
        request.answer(failure);
    } else if (request.future != nullptr) {
        *request.future = std::move(ready_.back());
        ready_.pop_back();
    }
    finish(waiting_, own);
    if (startable_.load(std::memory_order_relaxed)) loop_->wake();
    return failure;
}

/// Several at once, while the device is busy: with cold caches, the first costs as much as all the rest.
void Stream::make_ready_futures() {
    ready_.resize(16);
    for (std::future<void>& future : ready_) future = future_of(nullptr);
}

std::exception_ptr Stream::run_nested(const StreamRequest& request) {
    StreamJob job{.work = std::move(request.work), .config = request.config};
    const Turn turn{*this};
    const DeviceScope scope{device_};
    const int outer = selected_;
    note(job, native_->check_launches());  // or the outer callable's would be forgotten
    enqueue(job);
    note(job, native_->wait());
    note(job, native_->select(selected_ = outer));
    if (job.failure) ledger_.report(FailureKind::GpuFailure, job.failure);
    request.answer(job.failure);
    return job.failure;
}

/// Returns whether the job's end was marked. What a callable has enqueued before it threw must still be awaited.
[[gnu::hot]] bool Stream::enqueue(StreamJob& job) {
    const int priority = job.config.priority == GpuTaskConfig{}.priority ? priority_ : job.config.priority;
    const auto handle = native_->select(selected_ = job.work.takes_stream ? priority : IStream::default_stream);
    if (!note(job, handle) || !note(job, native_->begin(job.slot))) return false;
    const bool outer = std::exchange(copies_nest_, true);
    try {
        job.work.call->enqueue(*handle, job.config);
    } catch (...) {
        job.failure = std::current_exception();
    }
    copies_nest_ = outer && copies_nest_;
    note(job, native_->check_launches());
    return note(job, native_->end(job.slot));
}

Time Stream::step() noexcept {
    const Turn turn{*this};
    const bool launched = launch_next();
    if (!retire_oldest() && !launched) return rest();
    return last_progress_ = monotonic_now();
}

bool Stream::launch_next() {
    if (!startable_.load(std::memory_order_relaxed) || enqueued_.size() == Slot::count) return false;
    {
        const Ledger::Lock lock = ledger_.lock();
        if (!startable_.load(std::memory_order_relaxed)) return false;
        if (!enqueued_.empty()) enqueued_.back().launched = true;
        enqueued_.splice(enqueued_.end(), waiting_, waiting_.begin());
        note_startable();
    }
    StreamJob& job = enqueued_.back();
    job.slot = {.index = launches_++ % Slot::count, .timed = job.weight > 0, .polled = true};
    static_cast<void>(device_.enter(0));  // for good: this thread has no other device to go back to
    if (enqueued_.size() > 1) wake_retirer();
    job.slot.polled = enqueue(job);
    launching_.store(false, std::memory_order_relaxed);
    return true;
}

void Stream::wake_retirer() {
    if (!retirer_.loop) {
        auto loop = rt::Loop::create("retire-" + ledger_.config.name);
        if (!loop) return;  // futures may then be late, but none is lost
        retirer_.loop = std::move(*loop);
        retirer_.loop->start(retirer_);
    }
    launching_.store(true);
    if (!retirer_.watching.exchange(true)) retirer_.loop->wake();
}

/// It runs none of the user's code, so failures and the callables are left to the stream's thread.
Time Stream::retire_while_blocked() {
    retirer_.watching.store(false);
    if (!launching_.load()) return never;
    retirer_.watching.store(true);
    const DeviceScope scope{device_};
    for (const std::unique_lock exclusive{retiring_, std::try_to_lock}; exclusive;) {
        Ledger::Lock lock = ledger_.lock();
        const auto job = std::ranges::find(enqueued_, false, &StreamJob::finished);
        if (job == enqueued_.end() || !job->launched || job->failure) break;
        lock.unlock();
        if (const auto done = native_->poll(job->slot); !done || !*done) break;
        job->work.call->settle(nullptr);
        deliver(*job, lock);
    }
    return monotonic_now() + 500us;
}

bool Stream::retire_oldest() {
    if (enqueued_.empty()) return false;
    const std::lock_guard exclusive{retiring_};
    StreamJob& job = enqueued_.front();
    if (job.slot.polled) {
        const auto done = native_->poll(job.slot);
        if (note(job, done) && !*done) return false;
    } else {
        note(job, native_->wait());
    }
    finish(enqueued_, enqueued_.begin());
    return true;
}

/// In this order, so that whoever sees the job gone finds its future ready.
[[gnu::hot]] void Stream::finish(StreamJobs& list, StreamJobs::iterator job) {
    if (!job->finished) job->work.call->settle(job->failure);
    job->work.call.reset();
    if (job->failure) ledger_.report(FailureKind::GpuFailure, job->failure);
    std::exception_ptr failure;  // these two are destroyed without the lock
    StreamJobs gone;
    Ledger::Lock lock{ledger_.mutex, std::defer_lock};
    if (!job->finished) deliver(*job, lock);
    if (!lock) lock = ledger_.lock();
    failure = std::exchange(job->failure, nullptr);
    StreamJobs& next_home = spare_.size() < Slot::count ? spare_ : gone;
    next_home.splice(next_home.begin(), list, job);
    if (!is_idle()) --ledger_.queued;
    note_startable();
    if (ledger_.waiters > 0) ledger_.job_left.notify_all();
}

/// Whoever sees the future ready finds the counters up to date and the memory free. `lock` may be held afterwards.
[[gnu::hot]] void Stream::deliver(StreamJob& job, Ledger::Lock& lock) {
    const bool timed = job.slot.timed && !job.failure;
    const Duration elapsed = timed ? std::max(native_->elapsed(job.slot), Duration::zero()) : 0ns;
    lock = ledger_.lock();
    job.finished = true;
    ledger_.finished.fetch_add(1, std::memory_order_release);
    if (job.is_kernel) ++(job.failure ? ledger_.failed : ledger_.completed);
    if (timed) {
        ledger_.weighted_ns += job.weight * static_cast<std::uint64_t>(elapsed.count());
        ledger_.weights += job.weight;
    }
    if (job.future.valid()) return;  // no one has taken it
    lock.unlock();                   // waking the waiter takes long
    job.failure ? job.promise.set_exception(std::move(job.failure)) : job.promise.set_value();
    job.promise = {};
    job.future = job.promise.get_future();
}

Time Stream::rest() {
    const Time now = monotonic_now();
    const Duration quiet = now - last_progress_;
    set_spinning(quiet < spin_time_ || (!enqueued_.empty() && quiet < 50us));
    if (spinning_) {
        // Seldom, since a submission that finds this thread in the kernel takes half as long again.
        if (now - std::max(yielded_, last_progress_) > 50us || device_.traits().is_cpu) {
            std::this_thread::yield();
            yielded_ = now;
        }
        cpu_relax();
        return now;
    }
    return enqueued_.empty() ? never : now + std::clamp<Duration>(quiet / 16, 20us, 1ms);
}

/// At most one stream of an executor spins.
void Stream::set_spinning(bool wanted) noexcept {
    if (wanted == spinning_) return;
    spinning_ = wanted && !ledger_.has_spinner.exchange(true, std::memory_order_relaxed);
    if (!wanted) ledger_.has_spinner.store(false, std::memory_order_relaxed);
}

bool Stream::is_active() const noexcept {
    if (is_idle()) return false;
    const StreamJob& job = enqueued_.empty() ? waiting_.front() : enqueued_.front();
    return job.is_kernel && !job.finished;
}

std::uint64_t Stream::oldest() const noexcept {
    if (is_idle()) return no_job;
    return (enqueued_.empty() ? waiting_ : enqueued_).front().number;
}

std::uint64_t Stream::oldest_unfinished() const noexcept {
    for (const StreamJobs* list : {&enqueued_, &waiting_}) {
        const auto job = std::ranges::find(*list, false, &StreamJob::finished);
        if (job != list->end()) return job->number;
    }
    return no_job;
}

void Stream::discard(StreamJobs& discarded, const std::exception_ptr& reason) {
    bool has_gap = false;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
        const auto job = next++;
        if (!job->config.async && has_gap) job->failure = reason;  // it may depend on what was discarded
        if (!job->config.async) continue;
        has_gap = true;
        job->promise.set_exception(reason);
        discarded.splice(discarded.end(), waiting_, job);
        ledger_.finished.fetch_add(1, std::memory_order_release);
        if (job->is_kernel) ++ledger_.failed;
        if (!is_idle()) --ledger_.queued;
    }
    note_startable();
}

}  // namespace executor::gpu
