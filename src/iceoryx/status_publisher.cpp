#include "src/iceoryx/status_publisher.hpp"

#include <cstring>
#include <utility>

#include <iceoryx_posh/internal/popo/ports/publisher_port_user.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "src/iceoryx/pool_state.hpp"
#include "src/iceoryx/service.hpp"

namespace executor::ipc {

struct StatusPublisher::Port {
    iox::popo::PublisherPortData* data;
    iox::popo::PublisherPortUser publisher{data};
};

StatusPublisher::StatusPublisher(std::string_view system, std::size_t size)
    : size_{size},
      port_{new Port{iox::runtime::PoshRuntime::getInstance().getMiddlewarePublisher(
          service_named({"executor", system, status_event}))}} {}

StatusPublisher::~StatusPublisher() { port_->publisher.destroy(); }

void StatusPublisher::post(std::string text) {
    const std::lock_guard lock{mutex_};
    posted_ = std::move(text);
}

void StatusPublisher::service() {
    is_wanted_.store(port_->publisher.hasSubscribers(), std::memory_order_relaxed);
    std::unique_lock lock{mutex_};
    const std::string text = std::exchange(posted_, {});
    lock.unlock();
    if (text.empty() || text.size() >= size_) return;

    // Under a RouDi that has no pool for this, only one with plenty to spare is borrowed from.
    const PoolState pool = pool_for(*port_->data, size_);
    if (pool.free <= (pool.size == size_ ? 0U : 4 * detail::status_chunks)) return;
    const auto chunk = port_->publisher.tryAllocateChunk(static_cast<std::uint32_t>(size_), 8, 0, 1);
    if (chunk.has_error()) return;
    std::memcpy(chunk.value()->userPayload(), text.c_str(), text.size() + 1);
    port_->publisher.sendChunk(chunk.value());
}

}  // namespace executor::ipc
