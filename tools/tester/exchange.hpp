#pragma once

#include "can/transport/isotp.hpp"

namespace executor::tester {

/// One UDS request and its response, as a tester sees them. It reads no clock. Threads: one.
class Exchange {
public:
    /// `server` is the other end's link. The response must begin `within` that time of the request's last frame; each
    /// "response pending" gives it `p2_star` more.
    Exchange(const can::detail::IsoTpConfig& server, can::Bytes request, bool is_functional, Duration within,
             Duration p2_star);

    /// Any frame of the bus.
    void take(const can::Frame& frame);
    /// The frame to send now, if any. It also ends an exchange whose time is up.
    [[nodiscard]] std::optional<can::Frame> poll(Time now);

    [[nodiscard]] bool is_over() const noexcept { return is_over_; }
    /// Empty if none has come.
    [[nodiscard]] const std::vector<std::uint8_t>& response() const noexcept { return response_; }
    [[nodiscard]] bool was_pending() const noexcept { return pendings_ > 0; }
    /// Whether the request got through, and nothing at all came back.
    [[nodiscard]] bool was_silent() const noexcept { return response_.empty() && trouble() == silence; }
    /// Why there is none.
    [[nodiscard]] std::string_view trouble() const noexcept;

private:
    static constexpr std::string_view silence = "no response";

    can::IsoTp link_;
    std::vector<std::uint8_t> request_;
    Duration within_;
    Duration p2_star_;
    Time give_up_ = never;
    unsigned pendings_ = 0;
    bool is_over_ = false;
    bool has_stray_ = false;
    std::vector<std::uint8_t> response_;
};

/// Whether the request asks for no positive response.
[[nodiscard]] bool is_suppressed(can::Bytes request) noexcept;

/// In a response that lists faults.
[[nodiscard]] std::optional<std::uint8_t> status_in(can::Bytes response, std::uint32_t code) noexcept;

}  // namespace executor::tester
