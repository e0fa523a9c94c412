#include "gpu/executor/streams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "gpu/backends.hpp"
#include "src/core/priority.hpp"
#include "src/support/backend_names.hpp"

namespace executor::gpu {
namespace {

using Code = ExecutorErrorCode;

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
    std::vector<std::shared_ptr<Stream>> gone;
    const Ledger::Lock lock = ledger_.lock();
    remove_spent(gone);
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
    // A job must not wait for a stream that may be waiting for it. A later call removes it.
    if (Stream::of_this_thread(ledger_) != nullptr) return {};
    ledger_.wait(lock, [&] { return stream->is_idle(); });
    remove_spent(gone);
    return {};
}

void Streams::remove_spent(std::vector<std::shared_ptr<Stream>>& gone) {
    std::erase_if(streams_, [&](const auto& entry) {
        const bool spent = entry.second->closed && entry.second->is_idle() && !entry.second->is_held_by_this_thread();
        if (spent) gone.push_back(entry.second);
        return spent;
    });
}

std::shared_ptr<Stream> Streams::find(int id) const {
    const auto found = streams_.find(id);
    return found == streams_.end() || found->second->closed ? nullptr : found->second;
}

Error Streams::unknown(int id) const {
    return {fmt::format("'{}' has no stream {}", ledger_.config.name, id),
            "use stream 0, or one that this executor created and has not destroyed"};
}

[[gnu::hot]] Code Streams::check(const StreamRequest& request, const Stream* stream, bool nested) const noexcept {
    const GpuExecutorConfig& config = ledger_.config;
    if (!is_priority(request.config.priority) || !can_take(config.backend, request.work)) return Code::InvalidArgument;
    if (nested) return Code::Ok;  // it is part of a job that was admitted
    if (!ledger_.running) return Code::Stopped;
    if (stream == nullptr || stream->closed) return Code::InvalidStream;
    const bool is_full = request.config.async && !stream->is_idle() && ledger_.queued >= config.max_queue_size;
    return is_full ? Code::QueueFull : Code::Ok;
}

Error Streams::explain(Code code, const StreamRequest& request) const {
    const GpuExecutorConfig& config = ledger_.config;
    if (code == Code::Stopped) return {fmt::format("the GPU executor '{}' has stopped", config.name), "start it first"};
    if (code == Code::InvalidStream) return unknown(request.config.stream_id);
    if (code == Code::QueueFull) {
        return {fmt::format("the queue of '{}' is full with {} jobs", config.name, config.max_queue_size),
                "wait for some, or raise max_queue_size"};
    }
    if (!is_priority(request.config.priority)) return bad_priority(request.config.priority);
    return {fmt::format("the callable takes a {} stream, but '{}' runs on {}",
                        name_of(request.work.backend.value_or(config.backend)), config.name, name_of(config.backend)),
            "submit it to an executor of its own backend"};
}

[[gnu::hot]] std::exception_ptr Streams::submit(const StreamRequest& request) {
    std::shared_ptr<Stream> stream;
    Ledger::Lock lock = ledger_.lock();
    if (const auto entry = streams_.find(request.config.stream_id); entry != streams_.end()) stream = entry->second;
    const bool nested = stream && stream->nests(request);
    const Code code = check(request, stream.get(), nested);
    if (code == Code::Ok && !nested) {
        if (!request.config.async) return stream->run_on_caller(request, lock);
        stream->submit(request, lock);
        return nullptr;
    }
    if (code != Code::Ok && request.future != nullptr) ++ledger_.rejected;
    lock.unlock();
    if (code == Code::Ok) return stream->run_nested(request);
    std::exception_ptr failure = exception_of(code, explain(code, request));
    ledger_.report(FailureKind::SubmitRejected, failure);
    request.answer(failure);
    return failure;
}

Result<void> Streams::wait(std::optional<int> id) {
    Stream* const own = Stream::of_this_thread(ledger_);
    std::shared_ptr<Stream> stream;
    Ledger::Lock lock = ledger_.lock();
    if (id && !(stream = find(*id))) return unknown(*id);
    if (stream ? stream->is_held_by_this_thread() : own != nullptr) {
        lock.unlock();
        return (stream ? *stream : *own).native().wait();
    }
    const std::uint64_t next = ledger_.submitted.load(std::memory_order_relaxed);
    ledger_.wait(lock, [&] {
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
        const auto reason =
            exception_of(Code::Stopped, {fmt::format("'{}' stopped before the job began", ledger_.config.name)});
        for (const auto& entry : streams_) entry.second->discard(discarded, reason);
    }
    ledger_.job_left.notify_all();
}

std::size_t Streams::active_kernels() const noexcept {
    return static_cast<std::size_t>(
        std::ranges::count_if(streams_, [](const auto& entry) { return entry.second->is_active(); }));
}

[[gnu::hot]] std::optional<std::uint64_t> Streams::fence() const noexcept {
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
