#include "gpu/executor/streams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "src/core/backend_names.hpp"

namespace executor::gpu {
namespace {

using Code = ExecutorErrorCode;

bool is_priority(int priority) { return priority >= 0 && priority <= 3; }

Error bad_priority(int priority) {
    return {fmt::format("there is no priority {}", priority), "choose from 0 (low) to 3 (critical)"};
}

}  // namespace

Streams::~Streams() {
    close(true);
    static_cast<void>(wait(std::nullopt));
}

Result<int> Streams::create(int priority, std::optional<int> id) {
    static std::atomic<int> next_id{1 << 16};
    if (!is_priority(priority)) return bad_priority(priority);
    auto stream = Stream::create(device_, ledger_, priority);
    EXECUTOR_TRY(stream);
    const Ledger::Lock lock = ledger_.lock();
    if (streams_.size() == most) {
        return Error{fmt::format("'{}' has {} streams already", ledger_.config.name, most), "destroy some"};
    }
    return streams_.emplace(id ? *id : next_id.fetch_add(1, std::memory_order_relaxed), *stream).first->first;
}

Result<void> Streams::destroy(int id) {
    if (id == 0) return Error{"stream 0 cannot be destroyed"};
    std::vector<std::shared_ptr<Stream>> gone;  // their threads are joined without the lock
    Ledger::Lock lock = ledger_.lock();
    const auto stream = find(id);
    if (!stream) return unknown(id);
    gone.push_back(stream);
    stream->closed = true;
    // A job must not wait for a stream that may be waiting for it. The next call from outside removes it.
    if (Stream::of_this_thread(ledger_) != nullptr) return {};
    ledger_.job_left.wait(lock, [&] { return stream->is_idle(); });
    std::erase_if(streams_, [&](const auto& entry) {
        const bool spent = entry.second->closed && entry.second->is_idle();
        if (spent) gone.push_back(entry.second);
        return spent;
    });
    return {};
}

std::shared_ptr<Stream> Streams::find(int id) const {
    const auto found = streams_.find(id);
    return found == streams_.end() || found->second->closed ? nullptr : found->second;
}

Error Streams::unknown(int id) const {
    return {fmt::format("'{}' has no stream {}", ledger_.config.name, id),
            "use stream 0, or one that this executor created and has not destroyed"};
}

ExecutorResult Streams::check(const StreamJob& job, const Stream* stream) const {
    const GpuExecutorConfig& config = ledger_.config;
    if (!ledger_.running) {
        return refusal(Code::Stopped,
                       {fmt::format("the GPU executor '{}' has stopped", config.name), "start it first"});
    }
    if (stream == nullptr) return refusal(Code::InvalidStream, unknown(job.config.stream_id));
    if (!is_priority(job.config.priority)) return refusal(Code::InvalidArgument, bad_priority(job.config.priority));
    if (job.work.backend.value_or(config.backend) != config.backend) {
        return refusal(Code::InvalidArgument,
                       {fmt::format("the callable takes a {} stream, but '{}' runs on {}", name_of(*job.work.backend),
                                    config.name, name_of(config.backend)),
                        "submit it to an executor of its own backend"});
    }
    if (job.config.async && !stream->is_idle() && ledger_.queued >= config.max_queue_size) {
        return refusal(Code::QueueFull,
                       {fmt::format("the queue of '{}' is full with {} jobs", config.name, ledger_.queued),
                        "wait for some, or raise max_queue_size"});
    }
    return {};
}

std::exception_ptr Streams::submit(StreamJobs job) {
    StreamJob& first = job.front();
    Stream* const own = Stream::of_this_thread(ledger_);
    // A callable's copy belongs between the launches around it, and its synchronous job cannot wait for it to end.
    const bool may_nest = own != nullptr && (!first.config.async || !first.is_kernel);
    std::shared_ptr<Stream> stream;
    std::exception_ptr failure;
    Ledger::Lock lock = ledger_.lock();
    stream = find(first.config.stream_id);
    const auto entry = may_nest ? streams_.find(first.config.stream_id) : streams_.end();
    if (entry != streams_.end() && entry->second.get() == own && is_priority(first.config.priority) &&
        first.work.backend.value_or(ledger_.config.backend) == ledger_.config.backend) {
        lock.unlock();
        failure = own->run_nested(first);
    } else if (const ExecutorResult admitted = check(first, stream.get()); !admitted) {
        if (first.is_kernel) ++ledger_.rejected;
        lock.unlock();
        ledger_.report(FailureKind::SubmitRejected, failure = exception_of(admitted));
    } else if (first.config.async) {
        stream->submit(job, lock);
        return nullptr;
    } else {
        return stream->run_on_caller(job, lock);
    }
    if (first.promise) failure ? first.promise->set_exception(failure) : first.promise->set_value();
    return failure;
}

Result<void> Streams::wait(std::optional<int> id) {
    Stream* const own = Stream::of_this_thread(ledger_);
    std::shared_ptr<Stream> stream;
    Ledger::Lock lock = ledger_.lock();
    if (id && !(stream = find(*id))) return unknown(*id);
    if (own != nullptr && (!id || stream.get() == own)) {
        lock.unlock();
        return own->native().wait();
    }
    const std::uint64_t next = ledger_.submitted.load(std::memory_order_relaxed);
    ledger_.job_left.wait(lock, [&] {
        return stream
                   ? stream->oldest() >= next
                   : std::ranges::all_of(streams_, [&](const auto& entry) { return entry.second->oldest() >= next; });
    });
    return {};
}

void Streams::close(bool finish_queued) {
    StreamJobs discarded;
    {
        const Ledger::Lock lock = ledger_.lock();
        ledger_.running = false;
        if (finish_queued) return;
        for (const auto& entry : streams_) entry.second->discard(discarded);
        const auto reason =
            exception_of(Code::Stopped, {fmt::format("'{}' stopped before the job began", ledger_.config.name)});
        for (StreamJob& job : discarded) {
            if (job.promise) job.promise->set_exception(reason);
        }
    }
    ledger_.job_left.notify_all();
}

std::size_t Streams::active_kernels() const noexcept {
    return static_cast<std::size_t>(
        std::ranges::count_if(streams_, [](const auto& entry) { return entry.second->is_active(); }));
}

std::optional<std::uint64_t> Streams::fence() const noexcept {
    const std::uint64_t finished = ledger_.finished.load(std::memory_order_acquire);
    const std::uint64_t submitted = ledger_.submitted.load(std::memory_order_acquire);
    return finished == submitted ? std::nullopt : std::optional{submitted};
}

std::uint64_t Streams::horizon() const {
    const Ledger::Lock lock = ledger_.lock();
    std::uint64_t horizon = ledger_.submitted.load(std::memory_order_relaxed);
    for (const auto& entry : streams_) horizon = std::min(horizon, entry.second->oldest_unfinished());
    return horizon;
}

}  // namespace executor::gpu
