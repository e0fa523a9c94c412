#include "tests/timing/machine.hpp"

#include <algorithm>

namespace executor::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t stack_size = std::size_t{96} << 10U;

thread_local Machine::Thread* starting = nullptr;  // makecontext() cannot pass a pointer

}  // namespace

Machine::Thread::Thread(Machine& machine, std::function<Time()> step, Placement placement)
    : machine_{machine}, step_{std::move(step)}, placement_{std::move(placement)}, stack_{new std::byte[stack_size]} {
    ::getcontext(&context_);
    context_.uc_stack = {.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = stack_size};
    ::makecontext(
        &context_, [] { starting->loop(); }, 0);
}

void Machine::Thread::wake() noexcept {
    is_woken_ = true;
    if (state_ != State::asleep) return;
    state_ = State::waking;
    machine_.at(machine_.now() + placement_.wake_up(), [this] {
        state_ = State::ready;
        core_ = placement_.core();
        const auto rank = [](const Thread* thread) { return -thread->placement_.priority; };
        machine_.ready_.insert(std::ranges::upper_bound(machine_.ready_, rank(this), {}, rank), this);
    });
}

void Machine::Thread::notice_input() noexcept {
    if (state_ == State::asleep && watches_input_) wake();
}

void Machine::Thread::loop() {
    while (true) {
        is_woken_ = false;
        const Time due = step_();
        watches_input_ = after_.finish();
        if (due <= machine_.now() || is_woken_ || (watches_input_ && is_readable())) {
            machine_.look_in_vain(placement_.round);
        } else {
            sleep_until(due);
        }
    }
}

void Machine::Thread::sleep_until(Time due) {
    state_ = State::asleep;
    idle_looks_ = 0;
    std::erase(machine_.ready_, this);
    const auto ring = [this, sleep = ++sleeps_] {
        if (sleep == sleeps_ && state_ == State::asleep) wake();
    };
    if (due != never) machine_.at(due, ring);
    ::swapcontext(&context_, &machine_.scheduler_);
}

Machine::Thread& Machine::add_thread(std::function<Time()> step, Placement placement) {
    Thread& thread = threads_.emplace_back(*this, std::move(step), std::move(placement));
    thread.wake();
    return thread;
}

void Machine::run_until(Time end) {
    at(end, [] {});  // so that no thread spends its way past it
    while (now() < end) {
        find_running();
        // What ends at the instant of an event has ended before it.
        const auto done = std::ranges::find(running_, 0ns, &Thread::left_);
        if (done != running_.end()) {
            resume(**done);
        } else if (!events_.empty() && events_.begin()->first <= now()) {
            events_.extract(events_.begin()).mapped()();
        } else {
            advance_to(std::min(next_change(), end));
        }
    }
}

void Machine::spend(Duration time) {
    if (current_ == nullptr || time <= 0ns) return;
    current_->idle_looks_ = 0;
    occupy(*current_, time);
}

void Machine::look_in_vain(Duration most) {
    constexpr unsigned most_without_spinning = 40;
    if (++current_->idle_looks_ <= most_without_spinning) return;
    // Until something happens, which another thread's spinning is not.
    Time until = std::min(now() + most, events_.empty() ? never : events_.begin()->first);
    for (const Thread* thread : running_) {
        if (thread->idle_looks_ <= most_without_spinning) until = std::min(until, now() + thread->left_);
    }
    occupy(*current_, std::max(until - now(), 1ns));
}

void Machine::occupy(Thread& thread, Duration time) {
    thread.left_ = time + 1ns;
    const bool is_undisturbed = next_change() > now() + time;
    thread.left_ = time;
    if (is_undisturbed) {
        advance_to(now() + time);
        clock_.set_thread_time(thread.used_);
    } else {
        ::swapcontext(&thread.context_, &scheduler_);
    }
}

void Machine::find_running() {
    running_.clear();
    for (Thread* thread : ready_) {
        if (std::ranges::count(running_, thread->core_, &Thread::core_) == 0) running_.push_back(thread);
    }
}

Time Machine::next_change() const {
    Time next = events_.empty() ? never : events_.begin()->first;
    for (const Thread* thread : running_) next = std::min(next, now() + thread->left_);
    return next;
}

void Machine::advance_to(Time time) {
    for (Thread* thread : running_) {
        thread->left_ -= time - now();
        thread->used_ += time - now();
    }
    clock_.advance_to(time);
}

void Machine::resume(Thread& thread) {
    starting = current_ = &thread;
    clock_.set_thread_time(thread.used_);
    rt::AfterStep::collect_in(&thread.after_);
    ::swapcontext(&scheduler_, &thread.context_);
    rt::AfterStep::collect_in(nullptr);
    current_ = nullptr;
}

}  // namespace executor::test
