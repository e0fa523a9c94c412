#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "gpu/stage.hpp"
#include "src/runtime/task_ports.hpp"

namespace executor::runtime {

/// One place where a stage can run: its GPU, or its fallback. A sample that is abandoned here keeps its slots, and the
/// lane takes no other, until the device is done with it. Threads: whoever has the ports, unless noted. Realtime: safe.
class StageLane {
public:
    StageLane(gpu::Stage& loaded, TaskPorts& ports)
        : stage{loaded},
          ports_{ports},
          payloads_(ports.config().inputs.size() + ports.config().outputs.size()),
          aside_(payloads_.size()) {}

    /// Starts the ports' sample. As Stage::ring.
    [[nodiscard]] bool ring() noexcept {
        const detail::Cells cells = ports_.cells();
        auto payload = payloads_.begin();
        for (const detail::InputCell& cell : cells.inputs) *payload++ = static_cast<const std::byte*>(cell.payload);
        for (const detail::OutputCell& cell : cells.outputs) *payload++ = static_cast<const std::byte*>(cell.payload);
        return stage.ring(payloads_);
    }

    void abandon(Time now) noexcept {
        ports_.set_aside(aside_);
        abandoned_at_.store(now, std::memory_order_relaxed);
    }

    /// Whether it can take a sample. This is also when an abandoned one gives its slots back.
    [[nodiscard]] bool is_free() noexcept {
        if (abandoned_at() != never && stage.done()) {
            ports_.take_back(aside_);
            abandoned_at_.store(never, std::memory_order_relaxed);
        }
        return abandoned_at() == never && failure() == nullptr;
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
    TaskPorts& ports_;
    std::vector<const std::byte*> payloads_;
    std::atomic<Time> abandoned_at_{never};
    std::atomic<bool> failed_{false};
    std::vector<ipc::Slot*> aside_;
    Error failure_;
};

}  // namespace executor::runtime
