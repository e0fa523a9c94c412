#include "tools/hil/requester.hpp"

#include <fmt/core.h>

#include "can/service/fault_status.hpp"
#include "can/service/uds.hpp"
#include "src/support/text.hpp"
#include "tools/hil/values.hpp"
#include "tools/tester/uds_names.hpp"

namespace executor::hil {

void Requester::show(const BusFrame& seen) {
    if (exchange_ && seen.channel == channel_ && seen.is_from_system()) exchange_->take(seen.frame);
}

Result<Requester::Message> Requester::exchange(const Request& request, const Message& bytes, Duration within) {
    constexpr std::chrono::milliseconds stride{1};
    channel_ = request.channel;
    tester::Exchange& exchange =
        exchange_.emplace(request.server.link, bytes, request.is_functional, within, request.server.p2_star);
    while (!exchange.is_over()) {
        const auto frame = exchange.poll(Time{now_});
        if (exchange.is_over()) break;
        const auto reached = pass_(frame ? std::optional{BusFrame{channel_, *frame, true}} : std::nullopt, stride);
        EXECUTOR_TRY(reached);
        now_ = *reached;
    }
    const Message& response = exchange.response();
    seen_ = response.empty()
                ? std::string{exchange.trouble()}
                : fmt::format("{} ({})", excerpt(format_hex_bytes(response), 300), tester::describe(response));
    return response;
}

Result<bool> Requester::ask(const Request& request) {
    const auto response = exchange(request, request.bytes, request.within);
    EXECUTOR_TRY(response);
    // A request that never got through proves no silence.
    const bool wants_none = request.is_suppressed ? !exchange_->was_pending() : !request.answer;
    return wants_none ? exchange_->was_silent() : !response->empty() && request.answer->matches(*response);
}

Result<bool> Requester::unlock(const Request& request) {
    namespace uds = can::uds;
    Result<Message> response = Message{};
    for (unsigned step = 0; step < 3; ++step) {
        Message bytes = step == 0 ? Message{uds::session_control, uds::extended_session}
                                  : Message{uds::security_access, can::byte_of(step)};
        if (step == 2) {
            const auto key = program_->key_for(can::Bytes{*response}.subspan(2));
            EXECUTOR_TRY(key);
            can::Packer{bytes}.bytes(*key);
        }
        EXECUTOR_TRY(response = exchange(request, bytes, request.within));
        if (response->size() < 2 || (*response)[0] == uds::negative_response) return false;
    }
    return true;
}

Result<bool> Requester::await_fault(const Request& request) {
    constexpr std::chrono::milliseconds pause{20};
    for (const Duration end = now_ + request.within;;) {
        const auto response = exchange(request, {can::uds::read_faults, can::uds::by_mask, 0xFF}, request.server.p2);
        EXECUTOR_TRY(response);
        if (response->size() >= 3 && (*response)[0] != can::uds::negative_response) {
            // A fault whose status is 0 is left out.
            const auto status = tester::status_in(*response, request.code);
            const bool is_met = ((status.value_or(0) & request.bits) != 0) == request.wants_bits;
            if (is_met && !status) {
                const auto all = exchange(request, {can::uds::read_faults, can::uds::supported}, request.server.p2);
                EXECUTOR_TRY(all);
                seen_ = "that the ECU has no such code";
                if (all->size() >= 3 && (*all)[0] != can::uds::negative_response &&
                    !tester::status_in(*all, request.code))
                    return false;
            }
            seen_ = "the status " + can::fault_status::text_of(status.value_or(0));
            if (is_met) return true;
        }
        if (now_ >= end) return false;
        const auto reached = pass_(std::nullopt, std::min<Duration>(pause, end - now_));
        EXECUTOR_TRY(reached);
        now_ = *reached;
    }
}

Result<void> Requester::take(const Request& request, StepOutcome& outcome) {
    using enum Request::Kind;
    now_ = outcome.began;
    outcome.expected = request.expected;
    const Result<bool> passed =
        request.kind == plain ? ask(request) : (request.kind == fault ? await_fault(request) : this->unlock(request));
    if (exchange_) outcome.response = exchange_->response();
    exchange_.reset();
    EXECUTOR_TRY(passed);
    outcome.verdict = *passed ? Verdict::passed : Verdict::failed;
    outcome.seen = fmt::format("{} at {}", seen_, show_time(now_));
    outcome.ended = outcome.decided = now_;
    return {};
}

}  // namespace executor::hil
