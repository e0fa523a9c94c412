#include <fmt/format.h>

#include "can/service/fault_status.hpp"
#include "can/service/uds.hpp"
#include "src/support/text.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/scenario_keys.hpp"
#include "tools/model/read_endpoints.hpp"
#include "tools/tester/exchange.hpp"

namespace executor::hil {
namespace {

Request to_own_server(const model::Node& node, Request::Kind kind, const model::System& system) {
    if (const auto& server = system.services.uds)
        return {kind, system.endpoints[server->endpoint].channel, *server, server->p2};
    node.error("the system file has no UDS server", "give it 'diagnostics', with a channel and its ids");
    return {};
}

Request to_other_server(const model::Mapping& keys, const model::System& system) {
    Request request{.channel = look_up(keys.require("channel", "vehicle"), system, find_channel).value_or(0)};
    request.server.link = {.receive = model::read_one_id(keys.require("to", "0x7E0")),
                           .transmit = model::read_one_id(keys.require("from", "0x7E8")),
                           .padding = 0xCC};
    request.within = request.server.p2;
    return request;
}

}  // namespace

BytePattern read_pattern(const model::Node& node) {
    BytePattern pattern{node.text()};
    for (std::string_view rest = pattern.text; !rest.empty();) {
        const std::string_view word = take_until(rest, ' ');
        rest = trim(rest);
        const auto bytes = parse_hex_bytes(word);
        if (word != ".." && !bytes) {
            node.error(bytes.error().message, "write \"62 F1 90 ..\", where .. is any byte, and at the end any rest");
            break;
        }
        pattern.is_open = !bytes && rest.empty();
        if (bytes) pattern.bytes.insert(pattern.bytes.end(), bytes->begin(), bytes->end());
        if (!bytes && !pattern.is_open) pattern.bytes.emplace_back();
    }
    return pattern;
}

Request read_request(const model::Node& node, const model::System& system) {
    const model::Mapping keys{node, "a request", scenario_keys().request};
    Request request = keys["channel"] || keys["to"] || keys["from"] ? to_other_server(keys, system)
                                                                    : to_own_server(node, Request::Kind::plain, system);
    request.within = keys["within"].duration(request.within);
    request.is_functional = keys["functional"].boolean(false);
    if (request.is_functional && !request.server.link.functional)
        keys["functional"].error("this server has no 'functional' id", "add one to 'diagnostics'");
    const auto bytes = parse_hex_bytes(keys["uds"].text("00"));
    if (!bytes || bytes->empty() || bytes->size() > 0xFFFF) {
        keys["uds"].error("this is no request", "give from 1 to 65535 bytes, as in \"22 F1 90\"");
        return request;
    }
    request.bytes = *bytes;
    if (keys["answer"]) {
        if (keys["answer"].text() != "none") request.answer = read_pattern(keys["answer"]);
        request.expected = request.answer ? "the response " + request.answer->text : "no response";
    } else {
        request.is_suppressed = tester::is_suppressed(request.bytes);
        request.expected = request.is_suppressed ? "no response" : "a positive response";
        request.answer = {.bytes = {can::byte_of(request.bytes[0] | can::uds::positive)}, .is_open = true};
    }
    return request;
}

Request read_unlock(const model::Node& node, const model::System& system) {
    Request request = to_own_server(node, Request::Kind::unlock, system);
    if (!node.boolean(true)) node.error("this does nothing", "write 'unlock: true'; the request \"10 01\" locks again");
    if (system.services.uds && !system.services.unlock) node.error("this system has no 'unlock'", "remove this step");
    request.expected = "that the key is taken";
    return request;
}

decltype(Step::action) read_expected_fault(const model::Node& node, const model::System& system) {
    namespace status = can::fault_status;
    const model::Mapping keys{node, "this step", scenario_keys().expect, {"fault", "is", "is_not", "within"}};
    if (keys["is"] && keys["is_not"]) keys["is"].error("this has 'is' and 'is_not'", "use two steps");
    std::vector<std::string> words{status::names.begin(), status::names.end()};
    words.emplace_back("stored");
    const std::size_t word = keys[keys["is_not"] ? "is_not" : "is"].index_in(words).value_or(words.size() - 1);
    const std::string name = keys["fault"].text("0");
    const auto code = model::find_fault_code(system.services, name);
    if (!code) keys["fault"].error(code.error().message, code.error().hint);
    const Duration within = keys["within"].duration_or_zero();
    if (!system.services.uds && model::index_named(system.services.faults, name)) {
        const std::string counter =
            fmt::format("faults.{}.{}", name, word < status::names.size() ? words[word] : "occurrences");
        Condition condition{.counter = counter, .location = keys["fault"].location()};
        (keys["is_not"] ? condition.is : condition.is_not) = Condition::Value{"0"};
        return Expectation{Expectation::Kind::expect, within, condition};
    }
    Request request = to_own_server(node, Request::Kind::fault, system);
    request.within = within;
    request.code = code ? *code : 0;
    request.bits = word < status::names.size() ? can::byte_of(1U << word) : status::pending | status::confirmed;
    request.wants_bits = !keys["is_not"];
    request.expected = fmt::format("the fault {} is {}{}{}", name, request.wants_bits ? "" : "not ", words[word],
                                   within > Duration::zero() ? " within " + format_duration(within) : "");
    return request;
}

}  // namespace executor::hil
