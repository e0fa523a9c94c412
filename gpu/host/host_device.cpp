#include <fmt/format.h>

#include <atomic>
#include <exception>

#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/core/memory.hpp"
#include "src/rt/loop.hpp"

namespace executor::gpu {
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
        } catch (const std::exception& error) {
            failure_ = error.what();
        } catch (...) {
            failure_ = "an unknown exception";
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

class HostDevice final : public IDevice {
public:
    explicit HostDevice(const DeviceOptions& options) : pool_{options.pool_size}, place_thread_{options.place_thread} {}

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = "a CPU thread for each stage",
                .pool_address = reinterpret_cast<std::uint64_t>(pool_.data()),
                .can_arm = true,
                .signals_completion = true};
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& /*pool*/) override {
        auto loop = rt::Loop::create("host-" + plan.name);
        EXECUTOR_TRY(loop);
        if (place_thread_) EXECUTOR_TRY(place_thread_((*loop)->thread()));
        return std::make_unique<HostQueue>(plan, std::move(*loop));
    }

private:
    Pages pool_;
    std::function<Result<void>(rt::Thread&)> place_thread_;
};

}  // namespace

Result<std::unique_ptr<IDevice>> open_host_device(const DeviceOptions& options) {
    try {
        return std::make_unique<HostDevice>(options);
    } catch (const std::bad_alloc&) {
        return Error{fmt::format("there is no memory for a pool of {} bytes", options.pool_size), "lower memory_pool"};
    }
}

}  // namespace executor::gpu
