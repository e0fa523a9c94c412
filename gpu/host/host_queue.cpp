#include "gpu/host/host_queue.hpp"

#include <algorithm>

#include "src/core/clock.hpp"
#include "src/support/failure.hpp"

namespace executor::gpu::host {
namespace {

/// A thread that plays the device. It sleeps at the gate where a GPU would spin.
class HostQueue final : public IQueue, private IRunnable {
public:
    HostQueue(const StagePlan& plan, std::unique_ptr<rt::Loop> loop) : plan_{plan}, loop_{std::move(loop)} {
        for (std::uint32_t i = 0; i < gate_.port_count; ++i) pass_.ports[i] = gate_.ports[i].shadow;
        loop_->start(*this);
    }
    ~HostQueue() override { loop_->stop(); }

    Result<void> enqueue() override {
        enqueued_.fetch_add(1, std::memory_order_release);
        loop_->wake();
        return {};
    }

    Result<void> check() override {
        if (!failed_.load(std::memory_order_acquire)) return {};
        return Error{"its native work threw: " + failure_};
    }

    void on_doorbell() noexcept override { loop_->wake(); }
    [[nodiscard]] bool sleeps() const noexcept override { return true; }

private:
    Time step() noexcept override {
        if (pass_.retired == enqueued_.load(std::memory_order_acquire) || failed_.load(std::memory_order_relaxed)) {
            return never;
        }
        const Time now = monotonic_now();
        if (gate_due_ == never) gate_due_ = now + detail::gate_timeout;
        const std::uint32_t sequence = pass_.served + 1;
        const std::span doorbell{gate_.mailbox->doorbells[sequence % detail::max_in_flight], gate_.words_in};
        pass_.live = take(doorbell, sequence) ? 1 : 0;
        const bool gives_up = now >= gate_due_ || detail::load_acquire(doorbell[detail::cancel_word]) != 0;
        if (pass_.live == 0 && !gives_up) return gate_due_;

        const bool retires = gives_up || plan_.dispatch != Dispatch::resident;
        if (retires) gate_due_ = never;
        if (pass_.live == 0 || serve(sequence)) complete(gate_, pass_, retires);
        if (pass_.live != 0) plan_.on_completion->wake();
        return now;
    }

    [[nodiscard]] bool take(std::span<std::uint64_t> doorbell, std::uint32_t sequence) const noexcept {
        for (std::uint32_t i = detail::knock_word; i < doorbell.size(); ++i) {
            const std::uint64_t word = detail::load_acquire(doorbell[i]);
            if (!detail::belongs_to(word, sequence)) return false;
            detail::Cargo{gate_, false, i}.unload(word);
        }
        return true;
    }

    bool serve(std::uint32_t sequence) noexcept {
        try {
            for (const auto& step : plan_.steps) {
                if (const auto* kernel = std::get_if<detail::KernelStep>(&step)) kernel->run_on_host(kernel->launch);
                if (const auto* native = std::get_if<detail::NativeStep>(&step)) native->run(nullptr);
            }
        } catch (...) {
            failure_ = message_of(std::current_exception());
            failed_.store(true, std::memory_order_release);
            return false;
        }
        for (std::uint32_t i = 0; i < gate_.words_out; ++i) {
            detail::store_relaxed(gate_.mailbox->answers[sequence % detail::max_in_flight][i],
                                  detail::mailbox_word(sequence, detail::Cargo{gate_, true, i}.load()));
        }
        return true;
    }

    const StagePlan& plan_;
    const detail::Gate& gate_ = plan_.gate;
    detail::Pass& pass_ = *gate_.pass;
    std::atomic<std::uint32_t> enqueued_{0};
    std::atomic<bool> failed_{false};
    std::string failure_;
    Time gate_due_ = never;
    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace

std::unique_ptr<IQueue> load_queue(const StagePlan& plan, std::unique_ptr<rt::Loop> loop) {
    return std::make_unique<HostQueue>(plan, std::move(loop));
}

}  // namespace executor::gpu::host
