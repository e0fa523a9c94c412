#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include <executor/executor.hpp>

#include "tests/support/process.hpp"

namespace executor::test {

using namespace std::chrono_literals;
using Code = ExecutorErrorCode;

/// Holds up whoever runs its task, until it is opened or goes.
class Gate {
public:
    Gate() = default;
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { open(); }

    [[nodiscard]] auto task() const {
        return [state = state_] {
            ++state->reached;
            while (!state->open) std::this_thread::sleep_for(100us);
        };
    }
    [[nodiscard]] bool is_reached(int times = 1) const {
        return eventually([&] { return state_->reached >= times; });
    }
    void open() const { state_->open = true; }

private:
    struct State {
        std::atomic<int> reached{0};
        std::atomic<bool> open{false};
    };
    std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A list that any thread may add to.
template <class T>
class Journal {
public:
    void add(T entry) {
        const std::lock_guard lock{mutex_};
        entries_.push_back(std::move(entry));
    }
    [[nodiscard]] std::vector<T> entries() const {
        const std::lock_guard lock{mutex_};
        return entries_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<T> entries_;
};

/// Declare it before the executor.
struct Failures : Journal<std::pair<FailureKind, std::string>> {
    [[nodiscard]] FailureCallback callback() {
        return [this](const ExecutorFailureEvent& event) { add({event.kind, event.message}); };
    }
};

inline auto failure(FailureKind kind, const std::string& text) { return testing::Pair(kind, testing::HasSubstr(text)); }

template <class T>
bool is_ready(const std::future<T>& future) {
    return future.wait_for(0s) == std::future_status::ready;
}

/// Waits. Any exception but the library's own passes through, a broken promise included.
template <class T>
Code code_of(std::future<T> future) {
    try {
        future.get();
        return Code::Ok;
    } catch (const ExecutorError& error) {
        return error.code();
    }
}

inline auto throws(const std::string& text) { return testing::ThrowsMessage<std::exception>(testing::HasSubstr(text)); }

/// Runs `body(index)` on that many threads, and waits for them.
inline void on_threads(int count, const std::function<void(int)>& body) {
    std::vector<std::jthread> threads(static_cast<std::size_t>(count));
    for (std::jthread& thread : threads) thread = std::jthread{body, --count};
}

}  // namespace executor::test
