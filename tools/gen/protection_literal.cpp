#include "tools/gen/protection_literal.hpp"

#include <array>

#include "tools/gen/emit.hpp"

namespace executor::gen {

std::string protection_literal(const model::Protection& protection, std::string_view indent) {
    using can::detail::Checksum;
    constexpr std::array methods{"none",           "additive",      "exclusive_or",      "function",
                                 "e2e_profile_1",  "e2e_profile_2", "e2e_profile_4",     "e2e_profile_5",
                                 "crc8_sae_j1850", "crc8_h2f",      "crc16_ccitt_false", "crc16_arc",
                                 "crc32",          "crc32_p4",      "crc64_ecma"};
    static_assert(methods.size() == static_cast<std::size_t>(Checksum::crc64_ecma) + 1);
    constexpr std::array modes{"both", "low", "alternating", "nibble"};

    const auto& config = protection.config;
    std::string text = fmt::format("wire::ProtectionConfig{{\n{}    .method = wire::Checksum::{}", indent,
                                   methods.at(static_cast<std::size_t>(config.method)));
    const auto add = [&](bool wanted, std::string_view name, const std::string& value) {
        if (wanted) text += fmt::format(",\n{}    .{} = {}", indent, name, value);
    };
    add(true, "length", fmt::to_string(unsigned{config.length}));
    add(config.checksum.bits != 0, "checksum", layout_literal(config.checksum));
    add(config.counter.bits != 0, "counter", layout_literal(config.counter));
    add(config.counter_max != 0, "counter_max", fmt::to_string(config.counter_max));
    add(config.max_lost != 0, "max_lost", fmt::to_string(config.max_lost));
    add(config.include_id, "include_id", "true");
    add(config.include_length, "include_length", "true");
    add(config.invert, "invert", "true");
    add(config.initial != 0, "initial", fmt::format("0x{:X}", config.initial));
    add(config.data_id != 0, "data_id", fmt::format("0x{:X}", config.data_id));
    add(config.method == Checksum::e2e_profile_1, "data_id_mode",
        fmt::format("wire::DataIdMode::{}", modes.at(static_cast<std::size_t>(config.data_id_mode))));
    add(config.data_id_nibble.bits != 0, "data_id_nibble", layout_literal(config.data_id_nibble));
    add(config.method == Checksum::e2e_profile_2, "data_id_list",
        fmt::format("{{{:#04x}}}", fmt::join(config.data_id_list, ", ")));
    // Through a lambda, the function may return any integer.
    add(!protection.function.empty(), "function",
        fmt::format("[](const executor::can::Frame& frame) {{ return static_cast<std::uint64_t>(::{}(frame)); }}",
                    protection.function));
    return text + "}";
}

}  // namespace executor::gen
