#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "gpu/stage.hpp"
#include "src/runtime/task/task_ports.hpp"

namespace executor::runtime {

/// Where a stage can run: its GPU, or its fallback. A sample that is abandoned here keeps its slots, and the
/// device takes no other, until the device is done with it. Threads: whoever has the ports, unless noted. Realtime:
/// safe.
class StageDevice {
public:
    StageDevice(gpu::Stage& loaded, TaskPorts& ports)
        : stage{loaded},
          ports_{ports},
          port_count_{ports.config().inputs.size() + ports.config().outputs.size()},
          aside_(port_count_ * loaded.plan().in_flight) {}

    /// The run's inputs are valid.
    [[nodiscard]] gpu::Stage::Ticket ring(const Run& run) noexcept { return stage.ring(payloads_of(run)); }
    void warm_up_outputs(const Run& run) noexcept { stage.warm_up(payloads_of(run)); }
    void collect(const Run& run, std::uint32_t sequence) noexcept { stage.collect(sequence, payloads_of(run)); }

    void abandon(Run& run, std::uint32_t sequence, Time now) noexcept {
        ports_.set_aside(run, std::span{aside_}.subspan(abandoned_++ * port_count_, port_count_));
        last_abandoned_ = sequence;
        if (abandoned_ == 1) abandoned_at_.store(now, std::memory_order_relaxed);
    }

    /// Whether it can take a sample. This is also when abandoned ones give their slots back.
    [[nodiscard]] bool is_free() noexcept {
        if (abandoned_ > 0 && stage.done(last_abandoned_)) [[unlikely]] {
            while (abandoned_ > 0) ports_.take_back(std::span{aside_}.subspan(--abandoned_ * port_count_, port_count_));
            abandoned_at_.store(never, std::memory_order_relaxed);
        }
        return abandoned_ == 0 && failure() == nullptr;
    }

    /// The sample whose end would free the device.
    [[nodiscard]] std::optional<std::uint32_t> last_abandoned() const noexcept {
        return abandoned_ > 0 ? std::optional{last_abandoned_} : std::nullopt;
    }

    /// `never` if no sample is abandoned. Threads: any.
    [[nodiscard]] Time abandoned_at() const noexcept { return abandoned_at_.load(std::memory_order_relaxed); }

    /// Why the device is lost, or null. Threads: any.
    [[nodiscard]] const Error* failure() const noexcept {
        return failed_.load(std::memory_order_acquire) ? &failure_ : nullptr;
    }

    /// Keeps the first error. Threads: the one that calls the device.
    void note(const Result<void>& result) {
        if (result || failure() != nullptr) return;
        failure_ = result.error();
        failed_.store(true, std::memory_order_release);
    }

    gpu::Stage& stage;

private:
    gpu::Stage::Payloads payloads_of(const Run& run) noexcept {
        for (std::size_t i = 0; i < port_count_; ++i) payloads_[i] = run.slots[i]->payload;
        return {payloads_.data(), port_count_};
    }

    TaskPorts& ports_;
    std::size_t port_count_;
    std::size_t abandoned_ = 0;
    std::atomic<bool> failed_{false};
    std::array<std::byte*, gpu::detail::max_ports> payloads_{};
    std::uint32_t last_abandoned_ = 0;
    std::atomic<Time> abandoned_at_{never};
    std::vector<ipc::Slot*> aside_;
    Error failure_;
};

}  // namespace executor::runtime
