#pragma once

#include <new>

#include <executor/channel/status.hpp>
#include <executor/codec/frame.hpp>
#include <executor/core/time.hpp>
#include <executor/runtime/detail/cells.hpp>

/// The members of a task's generated Io. They, and what they refer to, last for one call of run().
/// Threads: the one that called run(). Realtime: safe.
///
/// Outputs leave when run() returns. One that was not written stays silent, unless an input was invalid or run()
/// threw: then it is invalid too.
namespace executor {

/// A sample of a topic, a received message or a scan.
template <class T>
class Input {
public:
    explicit Input(const runtime::detail::InputCell& cell) noexcept : cell_{cell} {}

    /// False before the first sample, after a timeout, for an incomplete scan, and when the writer had no good value.
    [[nodiscard]] bool valid() const noexcept { return cell_.valid; }
    /// Whether this task sees the sample for the first time.
    [[nodiscard]] bool fresh() const noexcept { return cell_.fresh; }

    /// All zeros unless valid(): never the last good value.
    const T& operator*() const noexcept { return *static_cast<const T*>(cell_.payload); }
    const T* operator->() const noexcept { return static_cast<const T*>(cell_.payload); }

    /// When the first and the last CAN frame behind this sample arrived.
    [[nodiscard]] Time first_frame() const noexcept { return cell_.first_frame; }
    [[nodiscard]] Time last_frame() const noexcept { return cell_.last_frame; }

private:
    const runtime::detail::InputCell& cell_;
};

/// A topic that the task writes.
template <class T>
class Output {
public:
    explicit Output(runtime::detail::OutputCell& cell) noexcept : cell_{cell} {}

    /// The sample, to fill in place. The first call of a run zeroes it.
    T& write() noexcept {
        if (cell_.written == runtime::detail::Written::value) return *static_cast<T*>(cell_.payload);
        cell_.written = runtime::detail::Written::value;
        return *new (cell_.payload) T();
    }

    /// Tells the readers that there is no good value.
    void invalidate() noexcept { cell_.written = runtime::detail::Written::invalid; }

private:
    runtime::detail::OutputCell& cell_;
};

/// A CAN message that the task writes.
template <class Message>
class Sender {
public:
    explicit Sender(runtime::detail::OutputCell& cell) noexcept : cell_{cell} {}

    /// Values round to nearest and saturate. A NaN makes the write invalid, and only a run's last call is sent; both
    /// losses are counted.
    void send(const Message& message) noexcept {
        const bool encoded = message.encode(*new (cell_.payload) can::Frame);
        cell_.written = encoded ? runtime::detail::Written::value : runtime::detail::Written::invalid;
        ++cell_.sends;
        cell_.nan_sends += encoded ? 0 : 1;
    }

    /// Has the substitute sent instead, or nothing if the message has none.
    void invalidate() noexcept { cell_.written = runtime::detail::Written::invalid; }

private:
    runtime::detail::OutputCell& cell_;
};

/// The base of every generated Io.
class TaskIo {
public:
    explicit TaskIo(Time now, runtime::detail::ILog* sink = nullptr) noexcept : now_{now}, sink_{sink} {}

    /// When this run began. A task that reads no other clock replays exactly.
    [[nodiscard]] Time now() const noexcept { return now_; }

    /// Has a line printed soon, as in `io.log("lead at {:.1f} m", distance)`. It neither blocks nor allocates: the
    /// values are copied, with up to 96 characters of text, and a line that finds no room is counted.
    template <class... Values>
    void log(runtime::detail::Literal format, const Values&... values) const noexcept {
        static_assert(sizeof...(values) <= runtime::detail::LogLine::most_values, "log() takes up to 8 values");
        if (sink_ == nullptr) return;
        runtime::detail::LogLine line{.time = now_, .format = format.text};
        (line.add(values), ...);
        sink_->write(line);
    }

private:
    Time now_;
    runtime::detail::ILog* sink_;
};

}  // namespace executor
