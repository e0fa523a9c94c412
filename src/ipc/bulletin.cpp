#include "src/ipc/bulletin.hpp"

#include <cstring>
#include <utility>

#include <iceoryx_posh/internal/popo/ports/publisher_port_user.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "src/ipc/pool_state.hpp"
#include "src/ipc/service.hpp"

namespace executor::ipc {

struct Bulletin::Port {
    iox::popo::PublisherPortData* data;
    iox::popo::PublisherPortUser publisher{data};
};

Bulletin::Bulletin(std::string_view system, std::size_t size)
    : size_{size},
      port_{new Port{iox::runtime::PoshRuntime::getInstance().getMiddlewarePublisher(
          service_named({"executor", system, status_event}))}} {}

Bulletin::~Bulletin() { port_->publisher.destroy(); }

void Bulletin::post(std::string text) {
    const std::lock_guard lock{mutex_};
    posted_ = std::move(text);
}

void Bulletin::service() {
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
