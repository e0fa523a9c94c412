#include "gpu/executor/stream.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "src/core/clock.hpp"
#include "src/monitor/tally.hpp"

namespace executor::gpu {
namespace {

using namespace std::chrono_literals;

/// Keeps the first failure of a job, and returns whether there was none this time.
template <class T>
bool note(StreamJob& job, const Result<T>& result) {
    if (!result && !job.failure) job.failure = exception_of(ExecutorErrorCode::DeviceError, result.error());
    return static_cast<bool>(result);
}

}  // namespace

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

Stream* Stream::of_this_thread(const Ledger& ledger) noexcept {
    const Turn* turn = Turn::innermost;
    while (turn != nullptr && &turn->stream.ledger_ != &ledger) turn = turn->outer;
    return turn != nullptr ? &turn->stream : nullptr;
}

Stream::Stream(IDevice& device, Ledger& ledger, int priority, std::unique_ptr<IStream> native)
    : device_{device},
      ledger_{ledger},
      priority_{priority},
      // Where the CPU plays the device, spinning would take a core from the work itself.
      spin_time_{std::min<Duration>(ledger.config.spin_time_us * 1us, device.traits().is_cpu ? 50us : longest_wait)},
      native_{std::move(native)},
      lane_{priority} {}

Result<std::shared_ptr<Stream>> Stream::create(IDevice& device, Ledger& ledger, int priority) {
    const DeviceScope scope{device};
    auto native = device.create_stream();
    EXECUTOR_TRY(native);
    EXECUTOR_TRY((*native)->select(priority));
    auto loop = rt::Loop::create("stream-" + ledger.config.name, rt::Thread::ordinary_stack);
    EXECUTOR_TRY(loop);
    std::shared_ptr<Stream> stream{new Stream{device, ledger, priority, std::move(*native)}};
    stream->loop_ = std::move(*loop);
    stream->loop_->start(*stream);
    return stream;
}

Stream::~Stream() {
    loop_->stop();
    set_spinning(false);
}

void Stream::admit(StreamJobs& job) {
    StreamJob& added = job.front();
    added.number = ledger_.submitted.load(std::memory_order_relaxed);
    ledger_.submitted.store(added.number + 1, std::memory_order_release);
    if (added.is_kernel && ledger_.supervision->monitors(ledger_.config.enable_monitoring)) {
        added.weight = monitor::sample_weight(ledger_.kernels++);
    }
    if (!is_idle()) ++ledger_.queued;
    waiting_.splice(waiting_.end(), job);
    note_startable();
}

void Stream::note_startable() noexcept {
    startable_.store(!waiting_.empty() && waiting_.front().config.async, std::memory_order_relaxed);
}

void Stream::submit(StreamJobs& job, Ledger::Lock& lock) {
    admit(job);
    lock.unlock();
    loop_->wake();
}

std::exception_ptr Stream::run_on_caller(StreamJobs& job, Ledger::Lock& lock) {
    const auto own = job.begin();
    admit(job);
    ledger_.job_left.wait(lock, [&] { return flying_.empty() && waiting_.begin() == own; });
    lock.unlock();
    const Turn turn{*this};
    const DeviceScope scope{device_};
    own->slot = {.timed = own->weight > 0};
    enqueue(*own);
    note(*own, native_->wait());
    std::exception_ptr failure = own->failure;
    finish(waiting_, own);
    if (startable_.load(std::memory_order_relaxed)) loop_->wake();
    return failure;
}

std::exception_ptr Stream::run_nested(StreamJob& job) {
    const DeviceScope scope{device_};
    const int outer_lane = lane_;
    note(job, native_->check_launches());  // or the outer callable's would be forgotten
    enqueue(job);
    note(job, native_->wait());
    note(job, native_->select(lane_ = outer_lane));
    if (job.failure) ledger_.report(FailureKind::GpuFailure, job.failure);
    return job.failure;
}

/// Returns whether the job's end was marked. What a callable has enqueued before it threw must still be awaited.
bool Stream::enqueue(StreamJob& job) {
    const int priority = job.config.priority == GpuTaskConfig{}.priority ? priority_ : job.config.priority;
    const auto handle = native_->select(lane_ = job.work.takes_stream ? priority : IStream::default_lane);
    if (!note(job, handle) || !note(job, native_->begin(job.slot))) return false;
    try {
        job.work.call->enqueue(*handle, job.config);
    } catch (...) {
        job.failure = std::current_exception();
    }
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
    if (!startable_.load(std::memory_order_relaxed) || flying_.size() == Slot::count) return false;
    {
        const Ledger::Lock lock = ledger_.lock();
        if (!startable_.load(std::memory_order_relaxed)) return false;
        flying_.splice(flying_.end(), waiting_, waiting_.begin());
        note_startable();
    }
    StreamJob& job = flying_.back();
    job.slot = {.index = launches_++ % Slot::count, .timed = job.weight > 0, .polled = true};
    static_cast<void>(device_.enter());  // for good: this thread has no other device to go back to
    job.slot.polled = enqueue(job);
    return true;
}

bool Stream::retire_oldest() {
    if (flying_.empty()) return false;
    StreamJob& job = flying_.front();
    if (job.slot.polled) {
        const auto done = native_->poll(job.slot);
        if (note(job, done) && !*done) return false;
    } else {
        note(job, native_->wait());
    }
    finish(flying_, flying_.begin());
    return true;
}

/// In this order, so that whoever sees the future ready finds the books up to date and the memory free, and whoever
/// sees the job gone finds its future ready.
void Stream::finish(StreamJobs& list, StreamJobs::iterator job) {
    job->work.call.reset();
    if (job->failure) ledger_.report(FailureKind::GpuFailure, job->failure);
    const bool timed = job->slot.timed && !job->failure;
    const Duration elapsed = timed ? std::max(native_->elapsed(job->slot), Duration::zero()) : 0ns;
    StreamJobs gone;
    Ledger::Lock lock = ledger_.lock();
    job->finished = true;
    ledger_.finished.fetch_add(1, std::memory_order_release);
    if (job->is_kernel) ++(job->failure ? ledger_.failed : ledger_.completed);
    if (timed) {
        ledger_.weighted_ns += job->weight * static_cast<std::uint64_t>(elapsed.count());
        ledger_.weights += job->weight;
    }
    if (job->promise) {
        lock.unlock();  // waking the waiter takes long
        job->failure ? job->promise->set_exception(std::move(job->failure)) : job->promise->set_value();
        lock = ledger_.lock();
    }
    gone.splice(gone.end(), list, job);
    if (!is_idle()) --ledger_.queued;
    note_startable();
    ledger_.job_left.notify_all();
}

Time Stream::rest() {
    const Time now = monotonic_now();
    const Duration quiet = now - last_progress_;
    set_spinning(quiet < spin_time_);
    if (spinning_) {
        std::this_thread::yield();
        return now;
    }
    return flying_.empty() ? never : now + std::clamp<Duration>(quiet / 16, 20us, 1ms);
}

/// At most one stream of an executor spins.
void Stream::set_spinning(bool wanted) noexcept {
    if (wanted == spinning_) return;
    spinning_ = wanted && !ledger_.has_spinner.exchange(true, std::memory_order_relaxed);
    if (!wanted) ledger_.has_spinner.store(false, std::memory_order_relaxed);
}

bool Stream::is_active() const noexcept {
    if (is_idle()) return false;
    const StreamJob& job = flying_.empty() ? waiting_.front() : flying_.front();
    return job.is_kernel && !job.finished;
}

std::uint64_t Stream::oldest() const noexcept {
    if (is_idle()) return no_job;
    return (flying_.empty() ? waiting_ : flying_).front().number;
}

std::uint64_t Stream::oldest_unfinished() const noexcept {
    for (const StreamJobs* list : {&flying_, &waiting_}) {
        const auto job = std::ranges::find(*list, false, &StreamJob::finished);
        if (job != list->end()) return job->number;
    }
    return no_job;
}

void Stream::discard(StreamJobs& discarded) {
    for (auto next = waiting_.begin(); next != waiting_.end();) {
        const auto job = next++;
        if (!job->config.async) continue;
        discarded.splice(discarded.end(), waiting_, job);
        ledger_.finished.fetch_add(1, std::memory_order_release);
        if (job->is_kernel) ++ledger_.failed;
        if (!is_idle()) --ledger_.queued;
    }
    note_startable();
}

}  // namespace executor::gpu
