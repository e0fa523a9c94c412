#pragma once

#include <ucontext.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "src/core/clock.hpp"
#include "src/rt/loop.hpp"

namespace executor::test {

/// Cores that run SCHED_FIFO threads in virtual time. Each thread has a stack of its own, so it can be preempted
/// wherever it spends time, also while it holds a turn. Code takes no time but what it spends.
class Machine {
public:
    struct Placement {
        int priority = 0;
        std::function<int()> core;          ///< chosen at each wake-up
        std::function<Duration()> wake_up;  ///< the same
        Duration round{1000};               ///< the most time that passes in a step that finds nothing to do
    };

    /// Steps a runnable as an rt::Loop does.
    class Thread final : public IWaker {
    public:
        Thread(Machine& machine, std::function<Time()> step, Placement placement);
        void wake() noexcept override;
        /// Call it when `is_readable` turns true.
        void notice_input() noexcept;

        std::function<bool()> is_readable = [] { return false; };

    private:
        friend Machine;
        enum class State : std::uint8_t { asleep, waking, ready };

        void loop();
        void sleep_until(Time due);

        Machine& machine_;
        std::function<Time()> step_;
        Placement placement_;
        State state_ = State::asleep;
        bool is_woken_ = false;
        bool watches_input_ = true;
        int core_ = 0;
        std::uint64_t sleeps_ = 0;
        unsigned idle_looks_ = 0;  // since it last worked or slept
        Duration left_{};          // of what it is spending
        Duration used_{};
        rt::AfterStep after_;
        ucontext_t context_{};
        std::unique_ptr<std::byte[]> stack_;  // NOLINT(*-avoid-c-arrays): it is left unwritten
    };

    static constexpr Time start{std::chrono::seconds{1000}};

    /// It is woken at the start.
    Thread& add_thread(std::function<Time()> step, Placement placement);
    void at(Time time, std::function<void()> event) { events_.emplace(time, std::move(event)); }
    void run_until(Time end);

    /// The calling thread needs its core for so long. Outside a thread it does nothing.
    void spend(Duration time);
    /// The calling thread has looked for something in vain. If it keeps doing that, it is spinning, and time passes.
    void look_in_vain(Duration most = std::chrono::microseconds{1});

    [[nodiscard]] const Clock& clock() const noexcept { return clock_; }
    [[nodiscard]] Time now() const noexcept { return clock_.now(); }

private:
    void find_running();
    [[nodiscard]] Time next_change() const;
    void advance_to(Time time);
    void resume(Thread& thread);
    void occupy(Thread& thread, Duration time);

    Clock clock_{start};
    std::deque<Thread> threads_;
    std::vector<Thread*> ready_;  // the most urgent first
    std::vector<Thread*> running_;
    std::multimap<Time, std::function<void()>> events_;
    Thread* current_ = nullptr;
    ucontext_t scheduler_{};
};

}  // namespace executor::test
