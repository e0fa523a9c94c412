#pragma once

#include <cstdlib>

#include "can/service/parameter_bytes.hpp"
#include "can/service/uds_server.hpp"
#include "can/service/xcp_server.hpp"
#include "can/transport/isotp.hpp"
#include "can/transport/j1939_outbox.hpp"

/// Feeds any bytes to the parsers, and aborts if a promise is broken. For libFuzzer, and for seeded tests.
/// The bytes are records: a pause in milliseconds, a choice, a length, and so many bytes.
namespace executor::test::parsers {

using namespace can;
using namespace std::chrono_literals;
using Needs = can::detail::Access::Needs;

inline void require(bool holds) {
    if (!holds) std::abort();
}

template <class Take>
void for_each_record(Bytes input, const Take& take) {
    for (Time now{1h}; input.size() >= 3;) {
        const Bytes bytes = input.subspan(3, std::min<std::size_t>(input[2] % 65, input.size() - 3));
        take(now += input[0] * (input[0] > 250 ? 10ms : 1ms), input[1], bytes);
        input = input.subspan(3 + bytes.size());
    }
}

inline Frame frame_with(std::uint32_t id, Time time, Bytes bytes) {
    Frame frame{.id = id, .extended = id > max_standard_id, .fd = bytes.size() > 8};
    frame.time = time;
    append(frame, bytes);
    return frame;
}

/// Returns how many frames it had.
inline int drain(IFrameSource& source, Time now) {
    int count = 0;
    for (; source.due() <= now; ++count) {
        const Frame frame = source.poll(now);
        require(count < 2000 && frame.length > 0 && is_wire_length(frame.length) && (frame.fd || frame.length <= 8));
        source.settle(now, count != 7);
    }
    return count;
}

/// Returns how many messages came whole.
inline int transports(Bytes input) {
    constexpr std::size_t longest = 100;
    IsoTp link{{.receive = {0x600},
                .transmit = {0x608},
                .functional = {{0x7DF}},
                .fd = true,
                .block_size = 2,
                .size = longest}};
    TransportCounters counters;
    j1939::Joiner joiner{2, [](const auto&, std::size_t size) { return size != 13; }, counters};
    j1939::Outbox outbox{counters};
    j1939::AddressClaim claim{0x8000'0000'0000'1234, 0x80, 0x82};
    int messages = 0;
    for_each_record(input, [&](Time now, unsigned choice, Bytes bytes) {
        constexpr std::array ids{0x600U,      0x7DFU,      0x1CEC8021U, 0x1CEB8021U,
                                 0x1CECFF22U, 0x1CEBFF22U, 0x18EEFF80U, 0x18EEFF81U};
        const Frame frame = frame_with(ids[choice % ids.size()], now, bytes);
        if (const auto message = link.take(frame)) {
            require(!message->bytes.empty() && message->bytes.size() <= longest && ++messages > 0);
            link.send(message->bytes);
        }
        if (const auto message = joiner.take(frame, 0x80)) {
            require(message->bytes.size() > 8 && message->bytes.size() <= j1939::longest_message && ++messages > 0);
            outbox.post({message->heading.pgn, 0x80, message->heading.source}, message->bytes, false);
        }
        outbox.take(frame);
        if (j1939::pgn_of(frame.id) == j1939::address_claimed) claim.take(frame);
        require(link.expire(now) > now && joiner.expire(now) > now && outbox.advance(now) > now);
        for (IFrameSource* source :
             std::initializer_list<IFrameSource*>{&link, &joiner, &claim, outbox.source(j1939::Outbox::connected)})
            drain(*source, now);
    });
    return messages;
}

/// A curve, and a topic. Only the right key may ever change the curve.
class Ecu final : public IEcu, public uds::IActions, public ISamples {
public:
    static constexpr std::uint8_t key = 0xA5;

    [[nodiscard]] bool is_in(can::detail::ModeSet /*modes*/) const override { return true; }
    Parameter parameter(can::detail::ParameterRef /*which*/) override { return curve_; }
    bool tune(can::detail::ParameterRef /*which*/, const runtime::detail::Value& value,
              std::string_view /*by*/) override {
        require(has_had_key);
        const auto numbers = std::get<runtime::detail::Numbers>(value);
        require(numbers.size() == 4 && std::ranges::all_of(numbers, [](double each) { return std::isfinite(each); }));
        ++writes;
        return true;
    }
    bool read(const can::detail::DataConfig& data, std::vector<std::uint8_t>& bytes) override {
        bytes.resize(bytes.size() + data.size);
        return true;
    }
    Storage storage() override { return static_cast<Storage>(++calls_ % 3); }
    void call_routine(std::size_t routine, std::uint8_t /*action*/, Bytes arguments) override {
        require(routine == 0 && arguments.size() <= 4);
    }
    std::optional<RoutineResult> routine_result(std::size_t /*routine*/) override {
        return ++calls_ % 4 == 0 ? std::optional{RoutineResult{}} : std::nullopt;
    }
    void control_communication(bool /*receives*/, bool /*transmits*/, bool /*everywhere*/) override {}
    void restart() override { require(has_had_key); }
    bool next() override { return ++calls_ % 2 == 0; }
    [[nodiscard]] Sample sample() const override { return {sample_, true}; }
    [[nodiscard]] std::uint64_t dropped() const override { return 0; }

    static std::uint8_t key_for(std::uint8_t /*seed*/) { return key; }

    Lock lock{can::detail::unlock_with<&key_for>(3, 100ms), true};
    bool has_had_key = false;
    int writes = 0;

private:
    Parameter curve_{OwnedValue::of_numbers({0, 1, 2, 3}), {.rows = 2}};
    std::vector<std::uint8_t> sample_ = std::vector<std::uint8_t>(10);
    unsigned calls_ = 0;
};

/// These two return how many writes came through.
inline int uds_server(Bytes input) {
    using can::detail::DataConfig;
    const std::array data{
        DataConfig{.id = 0x0101, .size = 30},
        DataConfig{.id = 0x0201, .kind = DataConfig::Kind::parameter, .size = 16, .write = {Needs::unlocked}}};
    const std::array<std::size_t, 1> snapshot{0};
    const std::array faults{can::detail::FaultConfig{.name = "A", .code = 0x010101, .snapshot = snapshot}};
    const std::array routines{can::detail::RoutineConfig{0x0101, {.size = 4}, {}, 100ms}};
    const can::detail::DiagnosticsConfig diagnostics{data, faults};
    const can::detail::UdsConfig config{
        .link = {.size = 64}, .routines = routines, .communication = {}, .restart = {Needs::unlocked}};
    Ecu ecu;
    FaultMemory memory{diagnostics, ecu};
    static_cast<void>(memory.load(input));
    memory.begin_cycle();
    uds::Server server{config, ecu, ecu, memory, &ecu.lock};
    for_each_record(input, [&](Time now, unsigned choice, Bytes request) {
        if (choice % 8 == 7) memory.take(0, {1, 0, 1, 0}, now);
        ecu.has_had_key =
            ecu.has_had_key || (request.size() == 3 && request[0] == uds::security_access && request[2] == Ecu::key);
        const Bytes response = server.handle(request, choice % 8 == 6, now);
        require(response.size() <= config.link.size);
        require(response.empty() || response[0] == (request[0] | uds::positive) ||
                (response.size() == 3 && response[0] == uds::negative_response && response[2] != 0));
        require(server.poll(now).size() <= config.link.size && server.expire(now) > now);
    });
    return ecu.writes;
}

inline int xcp_server(Bytes input) {
    const std::array events{can::detail::XcpEvent{0, 10ms}};
    const std::array<can::detail::ParameterRef, 1> parameters{};
    const can::detail::XcpConfig config{
        .fd = input.size() % 2 == 1, .events = events, .parameters = parameters, .calibrate = {Needs::unlocked}};
    Ecu ecu;
    xcp::Memory memory{config, ecu, {&ecu}, {"version", "name", "event"}};
    xcp::Server server{config, ecu, memory, &ecu.lock};
    for_each_record(input, [&](Time now, unsigned choice, Bytes command) {
        ecu.has_had_key =
            ecu.has_had_key || (command.size() >= 3 && command[0] == xcp::unlock && command[2] == Ecu::key);
        server.take(frame_with(0x7F0, now, command), now);
        server.sample();
        if (choice % 8 != 7) drain(server, now);
    });
    return ecu.writes;
}

}  // namespace executor::test::parsers
