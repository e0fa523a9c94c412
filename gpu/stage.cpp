#include "gpu/stage.hpp"

#include "src/core/hot_path.hpp"

namespace executor::gpu {

EXECUTOR_HOT bool Stage::ring(std::span<const std::byte* const> payloads) noexcept {
    const std::uint32_t sequence = rung_.load(std::memory_order_relaxed) + 1;
    // Read first: afterwards the pass may already have come and gone.
    const bool awaited = plan_->armed && passes_queued() > 0;
    for (std::size_t port = 0; port < payloads.size(); ++port) {
        store_release(plan_->mailbox->doorbell[1 + port], doorbell_word(sequence, device_address(payloads[port])));
    }
    rung_.store(sequence, std::memory_order_release);
    queue_->on_doorbell();
    return awaited;
}

EXECUTOR_HOT bool Stage::done() const noexcept {
    return static_cast<std::uint32_t>(load_acquire(plan_->mailbox->completion)) ==
           rung_.load(std::memory_order_relaxed);
}

Result<void> Stage::top_up() {
    // Two deep, so that the next gate is up the moment a sample is done.
    const auto wanted = [&] {
        return plan_->armed ? passes_queued() < 2
                            : enqueued_.load(std::memory_order_relaxed) != rung_.load(std::memory_order_acquire);
    };
    for (int passes = 0; passes < 2 && wanted(); ++passes) {
        enqueued_.fetch_add(1, std::memory_order_relaxed);
        EXECUTOR_TRY(queue_->enqueue());
    }
    return {};
}

void Stage::cancel() noexcept {
    store_release(plan_->mailbox->doorbell[0], 1);
    queue_->on_doorbell();
}

EXECUTOR_HOT std::uint32_t Stage::passes_queued() const noexcept {
    const auto retired = static_cast<std::uint32_t>(load_acquire(plan_->mailbox->completion) >> 32U);
    return enqueued_.load(std::memory_order_relaxed) - retired;
}

EXECUTOR_HOT std::uint64_t Stage::device_address(const std::byte* payload) const noexcept {
    for (const Mapping& mapping : mappings_) {
        const auto offset =
            reinterpret_cast<std::uintptr_t>(payload) - reinterpret_cast<std::uintptr_t>(mapping.host.data());
        if (offset < mapping.host.size()) return mapping.device + offset;
    }
    return 0;
}

}  // namespace executor::gpu
