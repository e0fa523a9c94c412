#pragma once

#include <functional>

#include "src/dds/publisher.hpp"
#include "src/dds/subscriber.hpp"
#include "src/support/network_interface.hpp"

namespace executor::dds {

/// The work of the one thread of ours that calls DDS. It keeps a participant on the interface while that comes, goes
/// and changes, and steps the endpoints. Threads: that one, unless noted. Realtime: unsafe.
class Link final : public IRunnable {
public:
    using Warn = std::function<void(const std::string&)>;

    Link(Participant::Settings settings, const Clock& clock, Warn warn);

    /// Threads: set-up.
    std::deque<Publisher> publishers;
    std::deque<Subscriber> subscribers;

    /// Once it has its endpoints. An interface that cannot be used yet is no error. Threads: set-up.
    Result<void> open();
    void enter() noexcept override;
    Time step() noexcept override;
    void leave() noexcept override;
    /// Fails if it ended with an interface, but no participant. Threads: any, after its own has ended.
    Result<void> finish();

    /// Threads: any.
    [[nodiscard]] Status status() const;

private:
    void follow_interface();
    Result<void> join(const NetworkInterface& interface);
    Result<void> attach();
    void survey();
    void close();
    void set_state(const NetworkInterface& interface);

    Participant::Settings settings_;
    const Clock& clock_;
    Warn warn_;
    std::vector<Endpoint*> endpoints_;
    std::optional<Discovery> discovery_;
    std::unique_ptr<Participant> participant_;  // it goes first, since its listeners use the rest
    NetworkInterface joined_;
    std::optional<Error> failure_;
    Time next_look_{};
    mutable std::mutex status_mutex_;
    Status status_;
};

}  // namespace executor::dds
