#pragma once

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include <executor/runtime/detail/construct.hpp>
#include <executor/runtime/ports.hpp>

/// The members of a task's generated Tester, which runs it in a unit test. Threads: one. Realtime: unsafe.
namespace executor {

/// An input. It is invalid until it is set.
template <class T>
class TestInput {
public:
    TestInput(const Time& now, std::size_t history, Duration max_age)
        : now_{now}, history_{history}, max_age_{max_age} {}

    /// A new sample, which arrived at `time`, or else at the tester's `now`.
    void set(const T& value, std::optional<Time> time = std::nullopt) { add(std::make_unique<T>(value), time); }
    /// A new sample with no good value, as after a timeout.
    void invalidate() { add(nullptr, std::nullopt); }

    /// For the Tester.
    const runtime::detail::InputCell& begin_run() {
        cells_.clear();
        for (const auto& [value, time] : samples_) {
            const bool valid = value && (max_age_ == Duration::zero() || now_ - time <= max_age_);
            cells_.push_back({valid ? value.get() : zeros_.get(), time, time, valid, cells_.size() < unseen_});
        }
        unseen_ = 0;
        cells_.push_back({zeros_.get()});
        cells_[0].kept = static_cast<std::uint16_t>(samples_.size());
        cells_[0].history = cells_.data();
        return cells_[0];
    }
    [[nodiscard]] bool end_run() const noexcept { return cells_[0].valid; }

private:
    void add(std::unique_ptr<T> value, std::optional<Time> time) {
        samples_.emplace_front(std::move(value), time.value_or(now_));
        if (samples_.size() > history_ && samples_.size() > 1) samples_.pop_back();
        ++unseen_;
    }

    const Time& now_;
    std::size_t history_;
    Duration max_age_;
    std::shared_ptr<void> zeros_{std::calloc(1, sizeof(T)),
                                 [](void* memory) { std::free(memory); }};  // NOLINT(*-malloc)
    std::deque<std::pair<std::unique_ptr<T>, Time>> samples_;
    std::size_t unseen_ = 0;
    std::vector<runtime::detail::InputCell> cells_;
};

namespace runtime::detail {

template <class Payload>
class TestWriting {
public:
    explicit TestWriting(std::size_t count) : payloads_(count) {}

    /// Whether the last run made it invalid, or left it alone though an input was.
    [[nodiscard]] bool is_invalid() const noexcept { return cell_.written == Written::invalid; }

    /// For the Tester.
    OutputCell& begin_run() noexcept { return cell_ = {payloads_.data()}; }
    void end_run(bool inputs_valid) noexcept {
        if (cell_.written == Written::nothing && !inputs_valid) cell_.written = Written::invalid;
    }

protected:
    std::vector<Payload> payloads_;
    OutputCell cell_;
};

}  // namespace runtime::detail

/// A topic that the task writes.
template <class T>
class TestOutput : public runtime::detail::TestWriting<T> {
public:
    TestOutput() : runtime::detail::TestWriting<T>{1} {}

    /// By the last run, or null.
    [[nodiscard]] const T* written() const noexcept {
        return this->cell_.written == runtime::detail::Written::value ? this->payloads_.data() : nullptr;
    }
};

/// A message that the task sends. Its values are as a receiver would decode them.
template <class Message>
class TestSender : public runtime::detail::TestWriting<can::Frame> {
public:
    explicit TestSender(std::size_t frames) : TestWriting{frames == 0 ? 1 : frames} {}

    /// By the last run, in order. Without a `queue` it is at most one.
    [[nodiscard]] std::vector<Message> all_sent() const {
        std::vector<Message> messages;
        const std::size_t count = cell_.written != runtime::detail::Written::value ? 0 : std::max(cell_.frames, 1U);
        for (const can::Frame& frame : std::span{payloads_}.first(count)) {
            if constexpr (std::is_same_v<Message, can::Frame>) {
                messages.push_back(frame);
            } else {
                messages.push_back(Message::decode(frame));
            }
        }
        return messages;
    }
    /// The last of those.
    [[nodiscard]] std::optional<Message> sent() const {
        const std::vector<Message> messages = all_sent();
        return messages.empty() ? std::nullopt : std::optional{messages.back()};
    }
    [[nodiscard]] bool is_silenced() const noexcept { return cell_.written == runtime::detail::Written::silence; }
};

/// The base of a task's Tester.
template <class Class, class Parameters, class Mode>
class TaskTester {
public:
    TaskTester(const Parameters& initial, Mode first, Duration period)
        : parameters{initial},
          mode{first},
          initial_{initial},
          period_{period},
          object_(runtime::detail::construct<Class>(initial_)) {}
    TaskTester(const TaskTester&) = delete;
    TaskTester& operator=(const TaskTester&) = delete;

    [[nodiscard]] Class& object() noexcept { return object_; }

    Parameters parameters;            ///< what io.parameters() gives
    Mode mode;                        ///< the task runs in any; its set_mode() changes this
    Time now{std::chrono::hours{1}};  ///< each run moves it on by the task's period

protected:
    template <class Io, class... Ports>
    void run_with(Ports... ports) {
        runtime::detail::ModeCell cell{static_cast<std::uint8_t>(mode)};
        Io io{{{.now = now, .inputs = {}, .outputs = {}, .mode = &cell}, parameters}, ports...};
        object_.run(io);
        mode = static_cast<Mode>(cell.wanted.value_or(cell.mode));
        now += period_;
    }

private:
    Parameters initial_;
    Duration period_;
    Class object_;
};

}  // namespace executor
