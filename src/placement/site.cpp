#include "src/placement/site.hpp"

#include <algorithm>

#include "src/core/clock.hpp"
#include "src/support/backend_names.hpp"

namespace executor::placement {

/// The oldest job is partly done. Once it is overdue, it is expected to be as late again, so that a device that hangs
/// looks ever worse.
Duration Backlog::placed_work(Time now, Duration guess) const noexcept {
    if (jobs_ == 0) return {};
    const Duration all = priced_ + unpriced_ * guess;
    const Duration oldest = all / jobs_;
    return all - oldest + std::chrono::abs(oldest - (now - std::min(now, last_progress())));
}

Duration Backlog::wait(Load load, Time now, Duration guess) const noexcept {
    if (!is_full(load)) return {};
    const std::uint64_t strangers = strangers_in(load);
    // A wait behind a few, which may all have been about to end, says little about many.
    const Duration each = strangers <= 2 * strangers_seen_ ? per_stranger_ : std::max(per_stranger_, guess);
    return (placed_work(now, guess) + static_cast<Duration::rep>(strangers) * each) / load.parallel_jobs;
}

void Backlog::add(Entry& entry, Load load, Time now, Duration price) noexcept {
    entry = {.price = price, .is_first = jobs_ == 0, .is_behind = is_full(load), .parallel_jobs = load.parallel_jobs};
    if (entry.is_behind) {
        entry.strangers = strangers_in(load);
        entry.wait_for_placed = placed_work(now, price) / load.parallel_jobs;
    }
    if (jobs_++ == 0) last_progress_.store(never, std::memory_order_relaxed);
    priced_ += price;
    if (price == Duration::zero()) ++unpriced_;
}

void Backlog::remove(const Entry& entry, Time now) noexcept {
    --jobs_;
    priced_ -= entry.price;
    if (entry.price == Duration::zero()) --unpriced_;
    last_progress_.store(now, std::memory_order_relaxed);
}

void Backlog::on_waited(const Entry& entry, Duration waited) noexcept {
    if (entry.strangers == 0) return;
    strangers_seen_ = entry.strangers;
    per_stranger_ = std::max(waited - entry.wait_for_placed, Duration::zero()) * entry.parallel_jobs /
                    static_cast<Duration::rep>(entry.strangers);
}

Site::Site(const std::string& executor_name, const std::shared_ptr<IGpuExecutor>& executor)
    : name{executor_name}, space{std::make_shared<Space>(executor_name, executor)} {
    const gpu::GpuDeviceInfo device = executor->get_device_info();
    model = std::string{gpu::name_of(device.backend)} + ' ' + device.name;
    if (const auto* own = dynamic_cast<gpu::DeviceExecutor*>(executor.get())) ledger = own->ledger();
}

Standing Site::look(Load& load) const {
    bool is_running = false;
    if (ledger) {
        load.unfinished = ledger->unfinished();
        is_running = ledger->running.load(std::memory_order_relaxed);
    } else if (const auto executor = space->executor()) {
        const gpu::GpuExecutorStatus status = executor->get_status();
        load.unfinished = status.active_kernels + status.queue_size;
        is_running = status.is_running;
    }
    return space->is_lost() ? Standing::lost : is_running ? Standing::ready : Standing::stopped;
}

}  // namespace executor::placement
