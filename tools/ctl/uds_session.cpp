#include "tools/ctl/uds_session.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "can/service/uds.hpp"
#include "src/support/text.hpp"
#include "tools/tester/exchange.hpp"
#include "tools/tester/uds_names.hpp"

namespace executor::ctl {

Error refusal_of(const UdsSession::Message& response) {
    using enum can::uds::Refusal;
    const can::uds::Refusal refusal{response[2]};
    const char* hint = "check that the ECU was built from this system file";
    if (refusal == conditions_not_correct) hint = "the value is not valid now, or the system's mode forbids this";
    if (refusal == invalid_key) hint = "--key-program must compute what the system's 'unlock' function does";
    if (refusal == too_many_attempts || refusal == delay_not_expired)
        hint = "there were too many wrong keys; wait for its 'delay'";
    if (refusal == access_denied) hint = "unlock it first, with --key-program";
    if (refusal == busy) hint = "another request is pending; try again";
    return {tester::describe(response), hint};
}

Result<UdsSession::Message> UdsSession::exchange(const Message& request, bool is_functional) {
    using namespace std::chrono_literals;
    tester::Exchange exchange{server_.link, request, is_functional, options_.within, server_.p2_star + options_.within};
    std::array<can::Frame, 16> frames;
    std::optional<can::Frame> unsent;
    for (Time sent_at = monotonic_now(); !exchange.is_over();) {
        for (const can::Frame& frame : std::span{frames}.first(bus_.receive(frames))) exchange.take(frame);
        const Time now = monotonic_now();
        if (!unsent && (unsent = exchange.poll(now))) sent_at = now;
        const can::SendResult result = unsent ? bus_.send(*unsent) : can::SendResult::busy;
        if (result == can::SendResult::failed || (unsent && now - sent_at > 1s)) {
            return Error{fmt::format("'{}' takes no frame", interface_),
                         "check that it is up, its wiring, termination and bit rate, and CAN FD if that is used"};
        }
        if (result == can::SendResult::sent) unsent.reset();
        pollfd wait{bus_.descriptor(), POLLIN, 0};
        if (result == can::SendResult::busy) ::poll(&wait, 1, 1);
    }
    if (!exchange.response().empty() || tester::is_suppressed(request)) return exchange.response();
    return Error{fmt::format("{} to {} on '{}'", exchange.trouble(), tester::describe(request), interface_),
                 "check that the ECU runs on this bus, with the ids of the system file; --within gives it longer"};
}

Result<UdsSession::Message> UdsSession::ask(const Message& request, std::size_t least) {
    auto response = exchange(request);
    EXECUTOR_TRY(response);
    if ((*response)[0] == can::uds::negative_response) return refusal_of(*response);
    if (response->size() >= least) return response;
    return Error{"the response " + format_hex_bytes(*response) + " is too short",
                 "check that the ECU was built from this system file"};
}

Result<void> UdsSession::gain(const can::detail::Access& access) {
    using enum can::detail::Access::Needs;
    if (access.needs == never)
        return Error{"the system file allows no one to do that", "allow it there, and build again"};
    if (access.needs == unlocked && options_.key_program.empty())
        return Error{"that needs the ECU to be unlocked",
                     "give --key-program a program that prints the key for a seed"};
    if (access.needs != nothing && !is_extended_)
        EXECUTOR_TRY(ask({can::uds::session_control, can::uds::extended_session}));
    is_extended_ = is_extended_ || access.needs != nothing;
    return access.needs == unlocked && !is_unlocked_ ? unlock() : Result<void>{};
}

Result<void> UdsSession::unlock() {
    const auto seed = ask({can::uds::security_access, 1}, 3);
    EXECUTOR_TRY(seed);
    std::string argument = format_hex_bytes(can::Bytes{*seed}.subspan(2));
    std::erase(argument, ' ');
    // NOLINTNEXTLINE(bugprone-command-processor): both words are quoted
    FILE* const pipe = ::popen((shell_word(options_.key_program) + " " + argument).c_str(), "re");
    std::string printed(1024, '\0');
    printed.resize(pipe != nullptr ? std::fread(printed.data(), 1, printed.size(), pipe) : 0);
    const bool has_worked = pipe != nullptr && ::pclose(pipe) == 0;
    auto request = parse_hex_bytes(printed);
    if (!has_worked || !request || request->empty()) {
        return Error{fmt::format("'{}' has given no key for the seed {}", options_.key_program, argument),
                     "it must print the key in hexadecimal, two digits a byte, and end with status 0"};
    }
    request->insert(request->begin(), {can::uds::security_access, 2});
    EXECUTOR_TRY(ask(*request));
    is_unlocked_ = true;
    return {};
}

void UdsSession::leave() {
    if (is_extended_) static_cast<void>(exchange({can::uds::session_control, can::uds::default_session}));
}

}  // namespace executor::ctl
