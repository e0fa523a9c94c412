#include "src/placement/placed_job.hpp"

#include <utility>

#include "src/core/clock.hpp"
#include "src/support/failure.hpp"

namespace executor::placement {

PlacedJob::PlacedJob(Reservation reservation, Buffers buffers, gpu::detail::Work form, bool wants_context,
                     IGpuExecutor* executor)
    : space_{reservation.place().site->space},
      reservation_{std::move(reservation)},
      buffers_{std::move(buffers)},
      form_{std::move(form)},
      wants_context_{wants_context},
      executor_{executor},
      times_{.submitted = monotonic_now()} {
    reservation_.on_submitted(times_.submitted);
}

void PlacedJob::enqueue(void* stream, const gpu::GpuTaskConfig& config) {
    stage_ = Stage::fetching;
    times_.began = times_.arrived = monotonic_now();
    std::vector<void*> addresses(buffers_.order.size());
    // What needs the old content comes first: if a fetch fails, no buffer has been given up for overwriting.
    for (const bool overwrites : {false, true}) {
        for (std::size_t i = 0; i < addresses.size(); ++i) {
            const Lease& lease = buffers_.leases[buffers_.order[i]];
            if ((lease.access() == BufferAccess::overwrite) != overwrites) continue;
            const auto address = lease.arrive();
            if (!address) fail(ExecutorErrorCode::DeviceError, address.error());
            addresses[i] = *address;
        }
    }
    if (!addresses.empty()) times_.arrived = monotonic_now();
    stage_ = Stage::in_form;
    JobContext context{executor_, stream, addresses};
    form_.call->enqueue(wants_context_ ? &context : stream, config);
    stage_ = Stage::enqueued;
}

void PlacedJob::settle(const std::exception_ptr& failure) noexcept {
    const Stage reached = std::exchange(stage_, Stage::settled);
    if (reached == Stage::settled) return;
    if (failure && space_) space_->examine();
    // A buffer that could not be fetched is no fault of this place.
    if (reached == Stage::enqueued && !failure) {
        reservation_.succeed(times_);
    } else if (reached == Stage::in_form || (failure && reached != Stage::fetching)) {
        reservation_.fail();
    }
    for (Lease& lease : buffers_.leases) lease.leave();
}

}  // namespace executor::placement
