#include "gpu/host/host_queue.hpp"

#include <atomic>
#include <exception>
#include <utility>

#include "src/core/clock.hpp"
#include "src/core/failure.hpp"

namespace executor::gpu::host {
namespace {

/// A thread that plays the device. It sleeps at the gate where a GPU would spin.
class HostQueue final : public IQueue, private IRunnable {
public:
    HostQueue(const StagePlan& plan, std::unique_ptr<rt::Loop> loop) : plan_{plan}, loop_{std::move(loop)} {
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

private:
    Time step() noexcept override {
        detail::Pass& pass = *plan_.pass;
        if (pass.retired == enqueued_.load(std::memory_order_acquire) || failed_.load(std::memory_order_relaxed)) {
            return never;
        }
        const Time now = monotonic_now();
        if (gate_due_ == never) gate_due_ = now + Duration{gate_timeout_ns};
        pass.live = take_doorbell(pass) ? 1 : 0;
        if (pass.live == 0 && now < gate_due_ && load_acquire(plan_.mailbox->doorbell[0]) == 0) return gate_due_;
        gate_due_ = never;
        if (pass.live == 0 || run_steps()) complete(*plan_.mailbox, pass);
        if (pass.live != 0) plan_.on_completion->wake();
        return now;
    }

    bool take_doorbell(detail::Pass& pass) const noexcept {
        for (std::size_t port = 0; port < plan_.ports.size(); ++port) {
            const std::uint64_t word = load_acquire(plan_.mailbox->doorbell[1 + port]);
            if (!rings_for(word, pass.served + 1)) return false;
            pass.ports[port] = address_in(word);
        }
        return true;
    }

    bool run_steps() noexcept {
        try {
            for (const auto& step : plan_.steps) {
                if (const auto* kernel = std::get_if<detail::KernelStep>(&step)) kernel->run_on_host(kernel->launch);
                if (const auto* native = std::get_if<detail::NativeStep>(&step)) native->run(nullptr);
            }
            return true;
        } catch (...) {
            failure_ = message_of(std::current_exception());
        }
        failed_.store(true, std::memory_order_release);
        return false;
    }

    const StagePlan& plan_;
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
