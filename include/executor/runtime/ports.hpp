#pragma once

#include <cstddef>
#include <new>
#include <type_traits>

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

protected:
    const runtime::detail::InputCell& cell_;
};

/// An input with a `history`: the latest sample, and those before it. None is copied, and any may be invalid.
template <class T>
class History : public Input<T> {
public:
    using Input<T>::Input;

    [[nodiscard]] std::size_t size() const noexcept { return this->cell_.kept; }
    /// 0 is the latest. From size() on, it is invalid.
    [[nodiscard]] Input<T> operator[](std::size_t age) const noexcept {
        return Input<T>{this->cell_.history[age < size() ? age : size()]};
    }

    /// The one whose last_frame() is closest to `time`, and of two the later. Invalid if there is none yet.
    [[nodiscard]] Input<T> nearest(Time time) const noexcept {
        const auto distance = [&](std::size_t age) { return std::chrono::abs((*this)[age].last_frame() - time); };
        std::size_t best = 0;
        for (std::size_t age = 1; age < size(); ++age) {
            if (distance(age) < distance(best)) best = age;
        }
        return (*this)[best];
    }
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

namespace runtime::detail {

/// What a Sender knows beyond its message's struct, which another message of that layout may share.
struct SendRules {
    std::uint32_t id = 0;
    std::uint32_t frames = 0;  ///< of a queued message, the most in one run
    std::uint32_t ids = 1;     ///< of a raw port, from `id` on
    bool extended = false;
    bool fd = false;
};

template <class Message>
bool encode(const Message& message, const SendRules& rules, can::Frame& frame) noexcept {
    const bool has_no_nan = message.encode(frame);
    frame.id = rules.id;
    return has_no_nan;
}

inline bool encode(const can::Frame& raw, const SendRules& rules, can::Frame& frame) noexcept {
    const bool is_fd = raw.fd || raw.length > 8;
    frame = {.id = raw.id == 0 && rules.ids == 1 ? rules.id : raw.id,
             .length = raw.length,
             .extended = rules.extended,
             .fd = is_fd,
             .bit_rate_switch = is_fd && raw.bit_rate_switch};
    for (std::size_t i = 0; i < raw.length && i < frame.data.size(); ++i) frame.data[i] = raw.data[i];
    const unsigned step = raw.length <= 8 ? 1 : (raw.length <= 24 ? 4 : 16);  // between the lengths of CAN FD
    return frame.id - rules.id < rules.ids && raw.length <= frame.data.size() && raw.length % step == 0 &&
           (rules.fd || !is_fd) && !raw.remote;
}

}  // namespace runtime::detail

/// A CAN message that the task writes, or a raw port, whose message is a can::Frame.
template <class Message>
class Sender {
public:
    Sender(runtime::detail::OutputCell& cell, const runtime::detail::SendRules& rules) noexcept
        : cell_{cell}, rules_{rules} {}

    /// Values round to nearest and saturate. A NaN makes the write invalid, and only a run's last call is sent. With a
    /// `queue`, each call is sent, unless it has a NaN, is beyond the run's `burst`, or does not fit its raw port.
    /// Returns whether it was taken. Every loss is counted.
    bool send(const Message& message) noexcept {
        using enum runtime::detail::Written;
        ++cell_.sends;
        if (rules_.frames != 0 && cell_.frames == rules_.frames) return false;
        can::Frame& frame = *new (static_cast<can::Frame*>(cell_.payload) + cell_.frames) can::Frame;
        const bool is_encoded = runtime::detail::encode(message, rules_, frame);
        cell_.nan_sends += is_encoded || std::is_same_v<Message, can::Frame> ? 0 : 1;
        if (rules_.frames != 0 && !is_encoded) return false;
        cell_.frames += rules_.frames != 0 ? 1 : 0;
        cell_.written = is_encoded ? value : invalid;
        return is_encoded;
    }

    /// Has the substitute sent instead, or nothing if the message has none.
    void invalidate() noexcept { cell_.written = runtime::detail::Written::invalid; }
    /// Has nothing sent, not even the substitute, until the next write.
    void silence() noexcept { cell_.written = runtime::detail::Written::silence; }

private:
    runtime::detail::OutputCell& cell_;
    runtime::detail::SendRules rules_;
};

/// The part of an Io that is the same for every task.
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

/// The Mode of a system that has no `modes`.
enum class NoMode : std::uint8_t {};

/// What every generated Io has beside its ports.
template <class Parameters, class Mode>
class TaskIoOf : public TaskIo {
public:
    TaskIoOf(const runtime::detail::Cells& cells, const Parameters& parameters) noexcept
        : TaskIo{cells.now, cells.log}, parameters_{parameters}, mode_{cells.mode} {}

    /// As they are now. No `live` one changes during a run.
    [[nodiscard]] const Parameters& parameters() const noexcept { return parameters_; }

    /// When this run began.
    [[nodiscard]] Mode mode() const noexcept { return static_cast<Mode>(mode_->mode); }
    /// The switch comes when run() returns, before its outputs leave.
    void set_mode(Mode mode) noexcept { mode_->wanted = static_cast<std::uint8_t>(mode); }

private:
    const Parameters& parameters_;
    runtime::detail::ModeCell* mode_;
};

}  // namespace executor
