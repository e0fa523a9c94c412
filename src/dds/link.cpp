#include "src/dds/link.hpp"

#include <fmt/format.h>

#include "src/rt/this_thread.hpp"

namespace executor::dds {

using namespace std::chrono_literals;

Link::Link(Participant::Settings settings, const Clock& clock, Warn warn)
    : settings_{std::move(settings)}, clock_{clock}, warn_{std::move(warn)}, status_{settings_.interface, ""} {}

Result<void> Link::open() {
    for (Publisher& publisher : publishers) endpoints_.push_back(&publisher);
    for (Subscriber& subscriber : subscribers) endpoints_.push_back(&subscriber);
    for (const Endpoint* endpoint : endpoints_)
        settings_.largest_message = std::max(settings_.largest_message, endpoint->largest_message());
    const auto interface = NetworkInterface::named(settings_.interface);
    if (interface.is_usable()) EXECUTOR_TRY(join(interface));
    set_state(interface);
    return {};
}

Result<void> Link::join(const NetworkInterface& interface) {
    auto participant = Participant::create(settings_);
    EXECUTOR_TRY(participant);
    participant_ = std::move(*participant);
    joined_ = interface;
    return {};
}

Result<void> Link::attach() {
    std::set<std::string> topics;
    for (const Endpoint* endpoint : endpoints_) topics.insert(endpoint->topic_name());
    discovery_.emplace(participant_->entity(), std::move(topics));
    for (Endpoint* endpoint : endpoints_) EXECUTOR_TRY(endpoint->attach(participant_->entity(), *discovery_));
    return {};
}

void Link::close() {
    participant_.reset();
    for (Endpoint* endpoint : endpoints_) endpoint->detach();
    discovery_.reset();
}

void Link::follow_interface() {
    const auto interface = NetworkInterface::named(settings_.interface);
    // Through a pulled cable it stays, so that its peers know it and count what they have missed.
    const bool has_changed = interface.index != joined_.index || interface.address != joined_.address;
    if (participant_ && interface.is_usable() && has_changed) close();
    if (interface.is_usable() && !discovery_) {
        Result<void> made = participant_ ? Result<void>{} : join(interface);
        if (made) made = attach();
        if (!made && !failure_) warn_(made.error().message + "; it is tried again");
        if (!made) close();
        failure_ = made ? std::nullopt : std::optional{made.error()};
    }
    set_state(interface);
}

void Link::set_state(const NetworkInterface& interface) {
    const std::string state =
        interface.index == 0 ? "missing" : (!interface.is_usable() ? "down" : (participant_ ? "up" : "failed"));
    std::string before;
    {
        const std::lock_guard lock{status_mutex_};
        before = std::exchange(status_.state, state);
        status_.address = interface.address;
        status_.is_secure = participant_ && participant_->is_secure();
        if (before == "up" && state != "up") ++status_.link_losses;
    }
    if (state == before || state == "failed" || (state == "up" && before.empty())) return;
    warn_(fmt::format(
        "the interface '{}' for DDS is {}", settings_.interface,
        state == "up" ? "up again"
                      : (state == "down" ? "down or has no address" : state) + "; it is used as soon as it can be"));
}

void Link::survey() {
    for (Endpoint* endpoint : endpoints_) std::ranges::for_each(endpoint->survey(), warn_);
}

void Link::enter() noexcept {
    rt::move_to(settings_.cores);
    rt::ask_for_short_slice();  // the thread that exports the same sample wakes with it
}

Time Link::step() noexcept {
    Time due = never;
    const bool looks = clock_.now() >= next_look_;
    if (looks && !discovery_) follow_interface();  // before the first samples
    for (Endpoint* endpoint : endpoints_) due = std::min(due, endpoint->step());
    if (!looks) return std::min(due, next_look_);

    if (discovery_) follow_interface();
    survey();
    next_look_ = clock_.now() + (failure_ ? 2s : 250ms);
    return std::min(due, next_look_);
}

void Link::leave() noexcept {
    const Time limit = monotonic_now() + 100ms;
    for (Publisher& publisher : publishers) {
        while (publisher.step() != never && monotonic_now() < limit) {
        }
    }
    for (const Publisher& publisher : publishers) publisher.linger(limit);
    survey();
    close();
    for (Endpoint* endpoint : endpoints_) endpoint->count_leftovers();
}

Result<void> Link::finish() { return failure_ ? *failure_ : Result<void>{}; }

Status Link::status() const {
    Status status = [&] {
        const std::lock_guard lock{status_mutex_};
        return status_;
    }();
    const auto [count, last] = Participant::warnings();
    status.warnings = count;
    status.last_warning = last;
    for (const Publisher& publisher : publishers) status.publications.push_back(publisher.status());
    for (const Subscriber& subscriber : subscribers) status.subscriptions.push_back(subscriber.status());
    return status;
}

}  // namespace executor::dds
