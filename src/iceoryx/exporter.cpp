#include "src/iceoryx/exporter.hpp"

#include <fmt/format.h>

#include <map>

#include "src/core/hot_path.hpp"
#include "src/iceoryx/guard.hpp"
#include "src/rt/futex.hpp"

namespace executor::ipc {
namespace {

using namespace std::chrono_literals;

Result<void> check_pools(std::span<const std::unique_ptr<Outlet>> outlets) {
    std::map<std::size_t, std::size_t> claimed;  // topics of like size share a pool
    for (const auto& outlet : outlets) {
        const detail::TopicConfig& topic = outlet->topic().config();
        const std::size_t size = detail::pool_size_for(topic.size, topic.alignment);
        const PoolState pool = outlet->pool();
        const std::size_t count = claimed[pool.size] += detail::chunks_for(outlet->topic().config().slots);
        if (count <= pool.free) continue;
        const std::string found = pool.size == 0 ? "it has no pool that large"
                                                 : fmt::format("its pool of size {} has {} free", pool.size, pool.free);
        return Error{fmt::format("the running RouDi does not fit topic '{}': {} chunks of {} bytes are needed, and {}",
                                 topic.name, count, size, found),
                     fmt::format("stop it, so that this program runs its own, or give it a [[segment.mempool]] with "
                                 "size = {} and a count of {} more",
                                 std::max(size, pool.size), count - pool.free)};
    }
    return {};
}

}  // namespace

Result<Exporter::Handle> Exporter::open(std::string_view system, std::vector<std::shared_ptr<Topic>> topics,
                                        std::span<const detail::ChunkPoolConfig> pools, Pace pace,
                                        std::size_t status_size, const Embedding& embedding) {
    auto loop = rt::Loop::create("export");
    EXECUTOR_TRY(loop);
    auto broker = Broker::connect(system, pools, embedding);
    EXECUTOR_TRY(broker);
    Handle exporter{new Exporter{std::move(topics), pace}};
    exporter->broker_ = std::move(*broker);
    exporter->loop_ = std::move(*loop);
    EXECUTOR_TRY(
        run_guarded(10s, {"RouDi does not create this system's ports", "restart RouDi"},
                    [self = exporter.get(), system, status_size] { return self->open_outlets(system, status_size); }));
    exporter->loop_->start(*exporter);
    return exporter;
}

Result<void> Exporter::open_outlets(std::string_view system, std::size_t status_size) {
    IWaker& self = *this;
    for (const auto& topic : topics_) outlets_.push_back(std::make_unique<Outlet>(system, *topic, self));
    EXECUTOR_TRY(check_pools(outlets_));
    for (const auto& outlet : outlets_) outlet->service();
    if (!outlets_.empty()) segment_ = outlets_.front()->segment();
    if (status_size > 0) status_publisher_ = std::make_unique<StatusPublisher>(system, status_size);
    return {};
}

void Exporter::Close::operator()(Exporter* exporter) const noexcept {
    if (has_lost_thread()) return;
    // In two parts, so that a stuck publish costs less time than a slow but healthy RouDi is given.
    const auto stop = [exporter]() -> Result<void> {
        exporter->loop_->stop();
        return {};
    };
    const auto destroy = [exporter]() -> Result<void> {
        delete exporter;
        return {};
    };
    if (run_guarded(300ms, {}, stop)) static_cast<void>(run_guarded(2s, {}, destroy));
}

Time Exporter::step() noexcept {
    const std::uint32_t asked = asked_.load(std::memory_order_acquire);
    for (const auto& outlet : outlets_) outlet->service();
    if (answered_.exchange(asked, std::memory_order_release) != asked) rt::futex_wake(answered_, 1);
    iterations_.add();
    if (!status_publisher_) return never;
    if (const Time now = monotonic_now(); now >= bulletin_due_) {
        status_publisher_->service();
        bulletin_due_ = now + 100ms;
    }
    return bulletin_due_;
}

EXECUTOR_HOT void Exporter::wake() noexcept {
    if (pace_ == Pace::lockstep) return catch_up();
    rt::wake_after_step(*loop_);
}

void Exporter::catch_up() noexcept {
    const std::uint32_t previous = asked_.load(std::memory_order_relaxed);
    if (answered_.load(std::memory_order_acquire) != previous) return loop_->wake();  // still stuck
    asked_.store(previous + 1, std::memory_order_release);
    loop_->wake();
    const Time deadline = monotonic_now() + (pace_ == Pace::lockstep ? 1s : 200ms);
    while (answered_.load(std::memory_order_acquire) == previous && monotonic_now() < deadline) {
        rt::futex_wait(answered_, previous, deadline);
    }
}

Outlet::Counts Exporter::counts(const Topic& topic) const noexcept {
    for (const auto& outlet : outlets_) {
        if (&outlet->topic() == &topic) return outlet->counts();
    }
    return {};
}

}  // namespace executor::ipc
