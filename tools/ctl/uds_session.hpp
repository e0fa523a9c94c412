#pragma once

#include "tools/ctl/uds.hpp"
#include "tools/model/model.hpp"

namespace executor::ctl {

/// Requests on a real bus, with the session and the key that they need. Threads: one. Realtime: unsafe.
class UdsSession {
public:
    using Message = std::vector<std::uint8_t>;

    UdsSession(const UdsOptions& options, const can::detail::UdsConfig& server, std::string interface, can::IBus& bus)
        : options_{options}, server_{server}, interface_{std::move(interface)}, bus_{bus} {}

    /// Any response, or none if the request has asked for that.
    [[nodiscard]] Result<Message> exchange(const Message& request, bool is_functional = false);
    /// A positive response of at least that size.
    [[nodiscard]] Result<Message> ask(const Message& request, std::size_t least = 1);
    /// Enters the extended session and unlocks, as far as `access` needs it.
    Result<void> gain(const can::detail::Access& access);
    /// Leaves the server as it was found.
    void leave();

private:
    Result<void> unlock();

    const UdsOptions& options_;
    const can::detail::UdsConfig& server_;
    std::string interface_;
    can::IBus& bus_;
    bool is_extended_ = false;
    bool is_unlocked_ = false;
};

/// For a negative response.
[[nodiscard]] Error refusal_of(const UdsSession::Message& response);

}  // namespace executor::ctl
