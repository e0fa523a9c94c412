#pragma once

#include <array>
#include <utility>

#include "gpu/device_stream.hpp"

namespace executor::gpu {

/// The stream of a runtime like CUDA's or HIP's, whose calls `Calls` has. A stream there has one priority, so each
/// priority that is used gets its own. Events keep the order across them, and across the default stream.
template <class Calls>
class EventStream final : public IStream {
public:
    explicit EventStream(int device) noexcept : device_{device} {}

    [[gnu::hot]] Result<void*> select(int priority) override {
        Handle next = Calls::default_stream();
        if (priority != default_stream) {
            NativeStream& stream = streams_[static_cast<std::size_t>(priority)];
            if (!stream) {
                auto created = Calls::create_native_stream(priority);
                EXECUTOR_TRY(created);
                stream = std::move(*created);
            }
            next = stream.get();
        }
        if (next != current_ && busy_) {
            EXECUTOR_TRY(record(bridge_, false));
            EXECUTOR_TRY(Calls::follow(next, bridge_));
        }
        busy_ = true;
        return current_ = next;
    }

    [[gnu::hot]] Result<void> begin(Slot slot) override {
        static_cast<void>(Calls::take_error());  // the thread's earlier mistakes are not this job's
        return slot.timed ? record(marks_[slot.index].began, true) : Result<void>{};
    }

    Result<void> copy(void* to, const void* from, std::size_t bytes) override {
        return Calls::copy(to, from, bytes, current_);
    }

    Result<void> prefetch(const void* memory, std::size_t bytes, bool to_host) override {
        return bytes == 0 ? Result<void>{} : Calls::prefetch(memory, bytes, to_host, device_, current_);
    }

    Result<void> check_launches() override { return Calls::take_error(); }

    Result<void> end(Slot slot) override {
        if (slot.timed) return record(marks_[slot.index].ended, true);
        return slot.polled ? record(marks_[slot.index].passed, false) : Result<void>{};
    }

    Result<bool> poll(Slot slot) override {
        return Calls::has_passed(slot.timed ? marks_[slot.index].ended : marks_[slot.index].passed);
    }

    [[gnu::hot]] Result<void> wait() override { return Calls::wait(current_); }

    Duration elapsed(Slot slot) override {
        const float milliseconds = Calls::milliseconds_between(marks_[slot.index].began, marks_[slot.index].ended);
        return std::chrono::duration_cast<Duration>(std::chrono::duration<float, std::milli>{milliseconds});
    }

private:
    using NativeStream = Calls::NativeStream;
    using Mark = Calls::Mark;
    using Handle = NativeStream::pointer;

    struct Marks {
        Mark began;
        Mark ended;
        Mark passed;  // without a time, which makes it cheaper
    };

    Result<void> record(Mark& mark, bool timed) {
        if (!mark) EXECUTOR_TRY(Calls::create_mark(mark, timed));
        return Calls::record(mark, current_);
    }

    int device_;
    std::array<NativeStream, 4> streams_;
    Handle current_ = nullptr;
    bool busy_ = false;
    Mark bridge_;
    std::array<Marks, Slot::count> marks_;
};

}  // namespace executor::gpu
