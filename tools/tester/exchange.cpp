#include "tools/tester/exchange.hpp"

#include "can/service/uds.hpp"

namespace executor::tester {
namespace {

namespace uds = can::uds;

constexpr unsigned most_pendings = 100;

bool has_sub_function(std::uint8_t service) noexcept {
    constexpr std::array services{0x10, 0x11, 0x19, 0x27, 0x28, 0x29, 0x2C, 0x31, 0x3E, 0x83, 0x85, 0x86, 0x87};
    return std::ranges::count(services, service) > 0;
}

/// By what it echoes, since a late response to an earlier request may be of the same service.
bool answers(can::Bytes response, can::Bytes request) noexcept {
    const auto echoes = [&](std::size_t at, std::size_t from) {
        return response.size() < at + 2 || request.size() < from + 2 ||
               std::ranges::equal(response.subspan(at, 2), request.subspan(from, 2));
    };
    if (response[0] != (request[0] | uds::positive)) return false;
    if (has_sub_function(request[0]) && std::min(request.size(), response.size()) > 1 &&
        response[1] != (request[1] & 0x7FU))
        return false;
    if (request[0] != uds::read_data)
        return request[0] == uds::write_data ? echoes(1, 1) : (request[0] != uds::routine_control || echoes(2, 2));
    // An identifier that it lacks is left out.
    for (std::size_t from = 3; from + 2 <= request.size(); from += 2) {
        if (echoes(1, from)) return true;
    }
    return echoes(1, 1);
}

/// A tester takes and sends what the server may not, so that a test can try that.
can::detail::IsoTpConfig tester_link(const can::detail::IsoTpConfig& server) {
    can::detail::IsoTpConfig link = can::peer_of(server);
    link.size = 0xFFFF;
    return link;
}

}  // namespace

Exchange::Exchange(const can::detail::IsoTpConfig& server, can::Bytes request, bool is_functional, Duration within,
                   Duration p2_star)
    : link_{tester_link(server)}, request_{request.begin(), request.end()}, within_{within}, p2_star_{p2_star} {
    link_.send(request, std::nullopt, is_functional);
}

void Exchange::take(const can::Frame& frame) {
    const auto message = is_over_ || frame.error ? std::nullopt : link_.take(frame);
    if (!message || message->is_functional) return;
    const can::Bytes bytes = message->bytes;
    const bool is_refusal = bytes.size() >= 3 && bytes[0] == uds::negative_response && bytes[1] == request_[0];
    if (!is_refusal && !answers(bytes, request_)) return void(has_stray_ = true);
    if (is_refusal && uds::Refusal{bytes[2]} == uds::Refusal::response_pending && ++pendings_ < most_pendings)
        return void(give_up_ = frame.time + p2_star_);
    response_.assign(bytes.begin(), bytes.end());
    is_over_ = true;
}

std::optional<can::Frame> Exchange::poll(Time now) {
    link_.expire(now);
    if (!is_over_ && link_.due() <= now) {
        const can::Frame frame = link_.poll(now);
        link_.settle(now, true);
        return frame;
    }
    if (!link_.is_sending()) give_up_ = give_up_ == never ? now + within_ : give_up_;
    is_over_ = is_over_ || (now >= give_up_ && !link_.is_receiving());
    return std::nullopt;
}

std::string_view Exchange::trouble() const noexcept {
    const can::TransportCounters& counters = link_.counters();
    if (counters.refused.value() > 0) return "no response, since a functional request must fit one frame";
    if (counters.sent.value() == 0) return "no response, since flow control did not let the request through";
    if (was_pending()) return "no response after 'response pending'";
    if (has_stray_) return "no response, but one to another request";
    return counters.timeouts.value() + counters.interrupted.value() > 0 ? "a response that broke off" : silence;
}

bool is_suppressed(can::Bytes request) noexcept {
    return request.size() > 1 && has_sub_function(request[0]) && (request[1] & uds::suppress) != 0;
}

std::optional<std::uint8_t> status_in(can::Bytes response, std::uint32_t code) noexcept {
    for (std::size_t at = 3; at + 4 <= response.size(); at += 4) {
        if (can::big_endian(response.subspan(at, 3)) == code) return response[at + 3];
    }
    return std::nullopt;
}

}  // namespace executor::tester
