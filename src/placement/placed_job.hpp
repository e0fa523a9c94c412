#pragma once

#include <memory>
#include <vector>

#include "src/placement/lease.hpp"
#include "src/placement/reservation.hpp"

namespace executor::placement {

/// The chosen form on its way through an executor. It fetches the buffers before the form runs, and frees them and
/// closes the reservation when the device is done. Threads: one at a time. Realtime: unsafe.
class PlacedJob final : public gpu::detail::IWork {
public:
    struct Buffers {
        std::vector<Lease> leases{};
        std::vector<std::size_t> order{};  ///< the lease of each buffer that the job listed
    };

    PlacedJob(Reservation reservation, Buffers buffers, gpu::detail::Work form, bool wants_context,
              IGpuExecutor* executor);
    PlacedJob(const PlacedJob&) = delete;
    PlacedJob& operator=(const PlacedJob&) = delete;
    /// For the pool and a user's executor, which say in no other way that it is done.
    ~PlacedJob() override { PlacedJob::settle(nullptr); }

    void enqueue(void* stream, const gpu::GpuTaskConfig& config) override;
    void settle(const std::exception_ptr& failure) noexcept override;

private:
    enum class Stage : std::uint8_t { submitted, fetching, in_form, enqueued, settled };

    std::shared_ptr<Space> space_;  // first, since the leases point to it
    Reservation reservation_;
    Buffers buffers_;
    gpu::detail::Work form_;
    bool wants_context_;
    IGpuExecutor* executor_;
    Stage stage_ = Stage::submitted;
    Reservation::Times times_;
};

}  // namespace executor::placement
