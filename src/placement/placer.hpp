#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "src/facade/registry.hpp"
#include "src/placement/placed_job.hpp"
#include "src/placement/reservation.hpp"

namespace executor::detail {

/// submit_auto for one manager. Jobs in flight keep what they need, and may outlive it. Threads: any. Realtime: unsafe.
class Placer {
public:
    explicit Placer(Registry& registry) : registry_{registry} {}

    [[nodiscard]] std::future<void> submit(const AutoTaskConfig& config, std::span<JobForm> forms);

    /// The whole decision: it looks the job up, prices each place, chooses and reserves. Nothing, if no place is ready.
    /// `without_room` has a bit for each place to leave out. Throws ExecutorError for an unknown name.
    [[nodiscard]] std::optional<placement::Reservation> decide(const AutoTaskConfig& config,
                                                               std::span<const JobForm> forms,
                                                               std::uint32_t without_room = 0);

private:
    static constexpr std::size_t most_names = 4096;

    struct Known {
        std::shared_ptr<placement::Kind> kind;
        std::uint64_t epoch;
    };

    [[nodiscard]] std::shared_ptr<placement::Kind> kind_of(const AutoTaskConfig& config,
                                                           std::span<const JobForm> forms);
    [[nodiscard]] std::shared_ptr<placement::Kind> resolve(const AutoTaskConfig& config,
                                                           std::span<const JobForm> forms);
    void add_gpu_places(placement::Kind& kind, const gpu::detail::Work& work);
    [[nodiscard]] std::shared_ptr<placement::Site> site_of(const std::string& name,
                                                           const std::shared_ptr<IGpuExecutor>& executor);
    void gather(const placement::Kind::Place& place, const AutoTaskConfig& config, placement::Bid& bid,
                placement::Load& load) const;

    [[nodiscard]] Result<void> check(const AutoTaskConfig& config, std::span<const JobForm> forms);
    [[nodiscard]] static Result<void> make_room(const AutoTaskConfig& config, const placement::Site& site);
    [[nodiscard]] static Result<placement::PlacedJob::Buffers> admit(const AutoTaskConfig& config,
                                                                     const placement::Reservation& reservation);
    [[nodiscard]] std::future<void> start(const AutoTaskConfig& config, JobForm& form,
                                          placement::Reservation reservation);
    [[nodiscard]] std::future<void> refuse(const AutoTaskConfig& config, ExecutorErrorCode code,
                                           const Error& error) const;

    Registry& registry_;
    const std::shared_ptr<SpinLock> statistics_lock_ = std::make_shared<SpinLock>();
    const std::shared_ptr<placement::Site> cpu_ = std::make_shared<placement::Site>();
    SpinLock kinds_lock_;
    std::unordered_map<std::string, std::vector<Known>> kinds_;
    std::mutex sites_mutex_;
    std::map<std::string, std::shared_ptr<placement::Site>> sites_;
};

}  // namespace executor::detail
