#pragma once

#include <cstdint>

/// The numbers of ISO 14229-1.
namespace executor::can::uds {

enum Service : std::uint8_t {
    session_control = 0x10,
    ecu_reset = 0x11,
    clear_faults = 0x14,
    read_faults = 0x19,
    read_data = 0x22,
    security_access = 0x27,
    communication_control = 0x28,
    write_data = 0x2E,
    routine_control = 0x31,
    tester_present = 0x3E,
    negative_response = 0x7F,
    control_fault_setting = 0x85
};

/// Added to a service in its positive response.
inline constexpr std::uint8_t positive = 0x40;
/// Added to a sub-function that wants no positive response.
inline constexpr std::uint8_t suppress = 0x80;

/// What read_faults can list.
enum Report : std::uint8_t {
    count_by_mask = 0x01,
    by_mask = 0x02,
    snapshot_list = 0x03,
    snapshot_of = 0x04,
    extended_data_of = 0x06,
    supported = 0x0A
};

enum Session : std::uint8_t { default_session = 1, extended_session = 3 };

inline constexpr std::uint16_t active_session_id = 0xF186;
inline constexpr std::uint32_t all_faults = 0xFF'FFFF;

/// A negative response code. A task may give any other too.
enum class Refusal : std::uint8_t {
    none = 0,
    general_reject = 0x10,
    service_not_supported = 0x11,
    sub_function_not_supported = 0x12,
    incorrect_length = 0x13,
    response_too_long = 0x14,
    busy = 0x21,
    conditions_not_correct = 0x22,
    sequence_error = 0x24,
    out_of_range = 0x31,
    access_denied = 0x33,
    invalid_key = 0x35,
    too_many_attempts = 0x36,
    delay_not_expired = 0x37,
    programming_failure = 0x72,
    response_pending = 0x78,
    sub_function_not_in_session = 0x7E,
    service_not_in_session = 0x7F
};

}  // namespace executor::can::uds
