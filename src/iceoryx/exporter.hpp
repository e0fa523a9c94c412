#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "src/core/result.hpp"
#include "src/core/runnable.hpp"
#include "src/iceoryx/broker.hpp"
#include "src/iceoryx/outlet.hpp"
#include "src/iceoryx/status_publisher.hpp"
#include "src/rt/loop.hpp"
#include "src/topic/topic.hpp"

namespace executor::ipc {

/// Publishes topics over iceoryx from an ordinary thread named "export". If that thread is lost, the topics go on in
/// their reserves. Threads: the owner's, unless noted. Realtime: unsafe.
class Exporter final : private IRunnable, private IWaker {
public:
    enum class Pace : std::uint8_t {
        free,     ///< a writer never waits
        lockstep  ///< a writer waits for its sample to be published, unless the thread has stopped answering
    };

    /// Closes the exporter, or leaks it together with its topics if iceoryx does not let go.
    struct Close {
        void operator()(Exporter* exporter) const noexcept;
    };
    using Handle = std::unique_ptr<Exporter, Close>;

    /// With a `status_size`, it has a StatusPublisher.
    [[nodiscard]] static Result<Handle> open(std::string_view system, std::vector<std::shared_ptr<Topic>> topics,
                                             std::span<const detail::ChunkPoolConfig> pools, Pace pace,
                                             std::size_t status_size = 0, const Embedding& embedding = {});

    /// Waits a bounded time for everything committed so far to be published.
    void catch_up() noexcept;

    [[nodiscard]] bool embeds_roudi() const noexcept { return broker_->is_embedded(); }
    [[nodiscard]] std::span<std::byte> segment() const noexcept { return segment_; }
    /// Threads: any.
    [[nodiscard]] Outlet::Counts counts(const Topic& topic) const noexcept;
    /// With a StatusPublisher, it rises at least every 100 ms. Threads: any.
    [[nodiscard]] const monitor::Counter& iterations() const noexcept { return iterations_; }
    /// Null if there is none.
    [[nodiscard]] StatusPublisher* status_publisher() noexcept { return status_publisher_.get(); }

private:
    Exporter(std::vector<std::shared_ptr<Topic>> topics, Pace pace) : topics_{std::move(topics)}, pace_{pace} {}
    ~Exporter() override = default;

    Result<void> open_outlets(std::string_view system, std::size_t status_size);
    Time step() noexcept override;
    void wake() noexcept override;

    std::vector<std::shared_ptr<Topic>> topics_;
    Pace pace_;
    std::unique_ptr<Broker> broker_;
    std::vector<std::unique_ptr<Outlet>> outlets_;
    std::unique_ptr<StatusPublisher> status_publisher_;
    Time bulletin_due_{};
    monitor::Counter iterations_;
    std::span<std::byte> segment_;
    std::atomic<std::uint32_t> asked_{0};
    std::atomic<std::uint32_t> answered_{0};
    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace executor::ipc
