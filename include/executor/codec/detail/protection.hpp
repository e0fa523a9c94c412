#pragma once

#include <array>
#include <cstdint>

#include <executor/codec/detail/signal.hpp>
#include <executor/codec/frame.hpp>

namespace executor::can::detail {

enum class Checksum : std::uint8_t {
    none,
    additive,
    exclusive_or,
    function,
    e2e_profile_1,  ///< also profile 11, which has the same bytes
    e2e_profile_2,  ///< also profile 22, which adds an offset
    e2e_profile_4,
    e2e_profile_5,
    crc8_sae_j1850,
    crc8_h2f,
    crc16_ccitt_false,
    crc16_arc,
    crc32,
    crc32_p4,
    crc64_ecma,
};

/// Which bytes of the data id enter the CRC of profile 1.
enum class DataIdMode : std::uint8_t { both, low, alternating, nibble };

/// How one message is protected. A field of no bits is absent, and the default protects nothing.
struct ProtectionConfig {
    Checksum method = Checksum::none;
    std::uint8_t length = 0;  ///< the bytes that are covered
    SignalLayout checksum{};
    SignalLayout counter{};
    std::uint32_t counter_max = 0;  ///< zero follows it
    std::uint32_t max_lost = 0;     ///< a counter that skips more than this is out of order

    // Additive and XOR.
    bool include_id = false;
    bool include_length = false;
    bool invert = false;
    std::uint32_t initial = 0;

    // E2E.
    std::uint32_t data_id = 0;
    DataIdMode data_id_mode = DataIdMode::both;
    SignalLayout data_id_nibble{};
    std::array<std::uint8_t, 16> data_id_list{};

    /// Gets the frame with its counter, and with zeros for the checksum.
    std::uint64_t (*function)(const Frame& frame) = nullptr;
};

}  // namespace executor::can::detail
