#include "src/placement/coherence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/core/clock.hpp"
#include "src/support/text.hpp"

namespace executor::detail {

using placement::Outlook;
using placement::Space;
using placement::User;

Coherence::Coherence(std::size_t bytes, const CoherentBufferConfig& config)
    : size_{bytes}, config_{config}, pages_{bytes}, transfer_began_{never} {}

Coherence::Copy* Coherence::copy_in(const Space* space) noexcept {
    const auto found = std::ranges::find_if(copies_, [space](const Copy& copy) { return copy.space.get() == space; });
    return found != copies_.end() ? &*found : nullptr;
}

Result<void> Coherence::make_room(const std::shared_ptr<Space>& space) {
    const auto has_room = [&] {
        const Lock lock{mutex_};
        return copy_in(space.get()) != nullptr;
    };
    if (has_room()) return {};
    const Lock transferring{transfer_mutex_};
    if (has_room()) return {};
    auto room = space->take_room(pages_.bytes(), size_, config_.map_shared_memory);
    EXECUTOR_TRY(room);
    const Lock lock{mutex_};
    copies_.push_back({space, std::move(*room)});
    return {};
}

void Coherence::drop_copies() noexcept {
    std::list<Copy> dropped;
    const Lock transferring{transfer_mutex_};
    {
        const Lock lock{mutex_};
        dropped.swap(copies_);
    }
    for (const Copy& copy : dropped) copy.space->give_back(copy.room);
    dropped.clear();  // their pins go before another is made
}

const Coherence::Holder* Coherence::obstacle(User user, BufferAccess access) const noexcept {
    const auto found = std::ranges::find_if(holders_, [&](const Holder& holder) {
        const bool is_in_order = user.space != nullptr && holder.user == user;
        return !is_in_order && (holder.writers > 0 || access != BufferAccess::read);
    });
    return found != holders_.end() ? &*found : nullptr;
}

Result<void> Coherence::await_turn(User user, BufferAccess access, Lock& lock) {
    const auto time_in_transfers = [this](Time now) { return transfer_time_ + (now - std::min(now, transfer_began_)); };
    const Time began = monotonic_now();
    const Duration earlier_transfers = time_in_transfers(began);
    // A transfer that takes longer than this, at 100 MB/s, has hung.
    const Duration longest_transfer = std::chrono::seconds{1} + Duration{size_ * 10};
    const auto is_next = [&] { return waiters_.front() == &began && obstacle(user, access) == nullptr; };
    waiters_.push_back(&began);
    for (Time now = began; !is_next(); now = monotonic_now()) {
        const Duration allowance = std::min(time_in_transfers(now) - earlier_transfers, longest_transfer);
        const Time deadline = began + config_.timeout + allowance;
        if (now >= deadline && (transfer_began_ == never || allowance == longest_transfer)) break;
        changed_.wait_until(lock, std::max(deadline, now + std::chrono::microseconds{200}));
    }
    const bool admitted = is_next();
    std::erase(waiters_, &began);
    changed_.notify_all();
    if (admitted) return {};
    ++stats_.timeouts;
    const Holder* holder = obstacle(user, access);
    const std::string culprit = holder == nullptr ? "earlier uses are waiting for it"
                                : holder->user.space != nullptr
                                    ? fmt::format("a job on '{}' has it", holder->user.space->name())
                                    : "a view or a job on the host has it";
    return Error{fmt::format("a buffer is not free after {}: {}", format_duration(config_.timeout), culprit),
                 "wait for that job or let that view go first, or raise the buffer's timeout"};
}

Result<void> Coherence::admit(User user, BufferAccess access, Cause cause) {
    Lock lock{mutex_};
    if (!waiters_.empty() || obstacle(user, access) != nullptr) EXECUTOR_TRY(await_turn(user, access, lock));
    auto holder = std::ranges::find(holders_, user, &Holder::user);
    if (holder == holders_.end()) holder = holders_.insert(holder, Holder{user});
    ++(access == BufferAccess::read ? holder->readers : holder->writers);
    foresee(user, access, cause);
    return {};
}

void Coherence::leave(User user, BufferAccess access) noexcept {
    const Lock lock{mutex_};
    const auto holder = std::ranges::find(holders_, user, &Holder::user);
    --(access == BufferAccess::read ? holder->readers : holder->writers);
    if (holder->writers == 0) outlook_.writer.store(nullptr, std::memory_order_relaxed);
    if (holder->writers + holder->readers == 0) holders_.erase(holder);
    outlook_.user.store(holders_.empty() ? nullptr : holders_.back().user.space, std::memory_order_relaxed);
    if (!waiters_.empty()) changed_.notify_all();
}

Result<void*> Coherence::arrive(User user, BufferAccess access) {
    Lock lock{mutex_};
    Copy* own = user.space != nullptr ? copy_in(user.space) : nullptr;
    void* const address = own != nullptr ? own->room.address : pages_.data();
    if (own != nullptr && own->room.is_mapped) own = nullptr;
    bool& valid = own != nullptr ? own->valid : host_valid_;
    if (!valid && access != BufferAccess::overwrite) EXECUTOR_TRY(fetch(own, lock));
    if (access == BufferAccess::read) return address;
    host_valid_ = false;
    for (Copy& copy : copies_) copy.valid = false;
    valid = written_ = true;
    return address;
}

/// Into a device's copy, or with null the host's. Readers may arrive together, so they take turns at copying.
Result<void> Coherence::fetch(Copy* target, Lock& lock) {
    lock.unlock();
    const Lock transferring{transfer_mutex_};
    lock.lock();
    if (target != nullptr ? target->valid : host_valid_) return {};
    transfer_began_ = monotonic_now();
    Result<void> fetched = fetch_in_turn(target, lock);
    transfer_time_ += monotonic_now() - std::exchange(transfer_began_, never);
    if (fetched) written_ = false;
    return fetched;
}

Result<void> Coherence::fetch_in_turn(Copy* target, Lock& lock) {
    const auto unlocked = [&lock](const auto& transfer) {
        lock.unlock();
        auto result = transfer();
        lock.lock();
        return result;
    };
    Result<void> failure = Error{"a buffer has no valid copy"};
    // Any valid copy will do, so a lost device matters only if it has the only one.
    for (auto source = copies_.begin(); source != copies_.end() && !host_valid_; ++source) {
        if (!source->valid) continue;
        if (target != nullptr) {
            const auto copied = unlocked([&] {
                return target->space->copy_from_peer(*source->space, target->room.address, source->room.address, size_);
            });
            if (copied && *copied) {
                ++stats_.peer_copies;
                target->valid = true;
                return {};
            }
        }
        failure =
            unlocked([&] { return source->space->copy(Space::Way::down, pages_.data(), source->room.address, size_); });
        host_valid_ = static_cast<bool>(failure);
        if (host_valid_) ++stats_.downloads;
    }
    if (!host_valid_ || target == nullptr) return failure;
    EXECUTOR_TRY(
        unlocked([&] { return target->space->copy(Space::Way::up, target->room.address, pages_.data(), size_); }));
    ++stats_.uploads;
    target->valid = true;
    return {};
}

std::uint64_t Coherence::bit_of(const Space* space) const noexcept {
    return space == nullptr || (space->shares_memory() && config_.map_shared_memory) ? Outlook::host_bit : space->bit();
}

void Coherence::foresee(User user, BufferAccess access, Cause cause) noexcept {
    constexpr auto relaxed = std::memory_order_relaxed;
    const std::uint64_t bit = bit_of(user.space);
    const std::uint64_t valid = outlook_.valid.load(relaxed);
    const bool stays = cause == Cause::free_job && (valid & bit) != 0;
    outlook_.stay.store(stays ? std::min(outlook_.stay.load(relaxed) + 1, 1U << 20U) : 0, relaxed);
    outlook_.host_wants_it.store(cause == Cause::program && access != BufferAccess::overwrite, relaxed);
    outlook_.valid.store(access == BufferAccess::read ? valid | bit : bit, relaxed);
    outlook_.user.store(user.space, relaxed);
    if (access == BufferAccess::read) return;
    outlook_.writer.store(user.space, relaxed);
    if (bit != Outlook::host_bit) outlook_.way_home.store(user.space->expected(Space::Way::down, size_), relaxed);
}

/// Data that has stayed for n jobs is expected to stay for n more, which share the cost of moving it. Otherwise a job
/// would never move to a place that wins only from its second run on.
Coherence::Fare Coherence::fare(const Space* space, BufferAccess access) const noexcept {
    constexpr auto relaxed = std::memory_order_relaxed;
    const std::uint64_t bit = bit_of(space);
    const std::uint64_t valid = outlook_.valid.load(relaxed);
    Duration there{};
    if (access != BufferAccess::overwrite && (valid & bit) == 0) {
        if ((valid & Outlook::host_bit) == 0) there += outlook_.way_home.load(relaxed);
        if (bit != Outlook::host_bit) there += space->expected(Space::Way::up, size_);
    }
    const bool returns =
        access != BufferAccess::read && bit != Outlook::host_bit && outlook_.host_wants_it.load(relaxed);
    const Duration back = returns ? space->expected(Space::Way::down, size_) : Duration{};
    const std::uint32_t stay = outlook_.stay.load(relaxed);
    return {there + back, (stay > 0 ? there / (1 + stay) : there) + back};
}

CopyState Coherence::state(const std::string& executor) const {
    const Lock lock{mutex_};
    bool valid = executor.empty() && host_valid_;
    int valid_copies = host_valid_ ? 1 : 0;
    for (const Copy& copy : copies_) {
        if (!copy.space->executor()) continue;
        valid_copies += copy.valid ? 1 : 0;
        if (copy.space->name() == executor) valid = copy.room.is_mapped ? host_valid_ : copy.valid;
    }
    if (!valid) return CopyState::invalid;
    return valid_copies > 1 ? CopyState::shared : written_ ? CopyState::modified : CopyState::exclusive;
}

CoherentBufferStats Coherence::stats() const {
    const Lock lock{mutex_};
    return stats_;
}

}  // namespace executor::detail
