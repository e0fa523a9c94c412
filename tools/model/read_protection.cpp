#include "tools/model/read_protection.hpp"

#include <fmt/format.h>

#include "tools/model/enum_names.hpp"
#include "tools/model/read_unsigned.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using can::dbc::Message;
using can::dbc::Signal;
using can::detail::Checksum;
using can::detail::DataIdMode;
using can::detail::SignalLayout;

struct Method {
    std::string_view name;
    Checksum checksum;
    unsigned crc_bits = 0;
};

constexpr std::array methods{
    Method{"counter", Checksum::none},
    Method{"sum", Checksum::additive},
    Method{"xor", Checksum::exclusive_or},
    Method{"function", Checksum::function},
    Method{"e2e_p01", Checksum::e2e_profile_1, 8},
    Method{"e2e_p02", Checksum::e2e_profile_2, 8},
    Method{"e2e_p04", Checksum::e2e_profile_4, 32},
    Method{"e2e_p05", Checksum::e2e_profile_5, 16},
    Method{"e2e_p11", Checksum::e2e_profile_1, 8},
    Method{"e2e_p22", Checksum::e2e_profile_2, 8},
    Method{"crc8_sae_j1850", Checksum::crc8_sae_j1850, 8},
    Method{"crc8_h2f", Checksum::crc8_h2f, 8},
    Method{"crc16_ccitt_false", Checksum::crc16_ccitt_false, 16},
    Method{"crc16_arc", Checksum::crc16_arc, 16},
    Method{"crc32", Checksum::crc32, 32},
    Method{"crc32_p4", Checksum::crc32_p4, 32},
    Method{"crc64_ecma", Checksum::crc64_ecma, 64},
};

std::vector<std::string> keys_of(const Method& method) {
    if (method.name == "e2e_p22") return {"method", "data_id_list", "offset", "max_lost"};
    switch (method.checksum) {
        case Checksum::none: return {"method", "counter", "counter_max", "max_lost"};
        case Checksum::additive:
        case Checksum::exclusive_or:
            return {"method", "checksum", "include", "initial", "invert", "counter", "counter_max", "max_lost"};
        case Checksum::function: return {"method", "checksum", "function", "counter", "counter_max", "max_lost"};
        case Checksum::e2e_profile_1:
            return {"method", "data_id", "data_id_mode", "offset", "checksum", "counter", "max_lost"};
        case Checksum::e2e_profile_2: return {"method", "data_id_list", "max_lost"};
        case Checksum::e2e_profile_4:
        case Checksum::e2e_profile_5: return {"method", "data_id", "offset", "max_lost"};
        default: return {"method", "checksum", "counter", "counter_max", "max_lost"};
    }
}

class ProtectionReader {
public:
    ProtectionReader(const Node& node, const Method& method, const Message& message, ScanPosition position)
        : node_{node},
          method_{method},
          message_{message},
          position_{position},
          keys_{node, fmt::format("protection by '{}'", method.name), all_keys().protection, keys_of(method)} {}

    std::optional<Protection> read() {
        config_.method = method_.checksum;
        config_.length = static_cast<std::uint8_t>(message_.length);
        if (method_.name.starts_with("e2e")) {
            read_profile();
        } else {
            if (config_.method != Checksum::none) read_checksum(require("checksum", "Checksum"));
            read_counter(config_.method == Checksum::none ? require("counter", "Counter") : keys_["counter"]);
        }
        if (config_.method == Checksum::function) read_function(require("function", "my::checksum"));
        if (config_.method == Checksum::additive || config_.method == Checksum::exclusive_or) read_fold();
        if (ok_) read_counting();
        if (ok_) check_places();
        return ok_ ? std::optional{Protection{config_, function_}} : std::nullopt;
    }

private:
    void fail(const Node& at, std::string message, std::string hint) {
        ok_ = false;
        at.error(std::move(message), std::move(hint));
    }

    Node require(std::string_view key, std::string_view example) {
        ok_ = ok_ && keys_[key];
        return keys_.require(key, example);
    }

    std::uint32_t number(const Node& node, std::uint32_t lowest, std::uint32_t highest, std::uint32_t fallback) {
        const auto value = read_unsigned(node, lowest, highest);
        ok_ = ok_ && (value || !node);
        return value.value_or(fallback);
    }

    std::optional<std::size_t> choice(const Node& node, const std::vector<std::string>& choices) {
        const auto index = node.index_in(choices);
        ok_ = ok_ && (index || !node);
        return index;
    }

    const Signal* read_signal(const Node& node) {
        const auto index = choice(node, names_of(message_.signals));
        if (!index) return nullptr;
        const Signal& signal = message_.signals[*index];
        if (!signal.multiplexor && signal.layout.coding != can::detail::Coding::ieee_float) return &signal;
        fail(node, fmt::format("signal '{}' is multiplexed or a float", signal.name),
             "name an integer that every frame has");
        return nullptr;
    }

    void read_checksum(const Node& node) {
        const Signal* signal = read_signal(node);
        if (signal == nullptr) return;
        const auto& layout = config_.checksum = signal->layout;
        const auto need = [&](bool met, const std::string& what) {
            if (met) return;
            fail(node,
                 fmt::format("signal '{}' ({}|{}) cannot hold a checksum by '{}'", signal->name, layout.start,
                             layout.bits, method_.name),
                 fmt::format("name a signal of {}, or use 'method: function'", what));
        };
        if (method_.crc_bits != 0) {
            need(layout.bits == method_.crc_bits && can::detail::bits_before(layout) % 8 == 0,
                 fmt::format("{} bits in whole bytes", method_.crc_bits));
        } else if (config_.method == Checksum::additive) {
            need(layout.bits == 4 || layout.bits >= 8, "4 bits, or 8 and more");
        } else if (config_.method == Checksum::exclusive_or) {
            need(layout.bits == 4 || layout.bits == 8, "4 or 8 bits");
        }
    }

    void read_counter(const Node& node) {
        const Signal* signal = read_signal(node);
        if (signal == nullptr) return;
        config_.counter = signal->layout;
        const bool of_profile = config_.method == Checksum::e2e_profile_1;
        if (of_profile ? signal->layout.bits != 4 : signal->layout.bits > 32) {
            fail(node, fmt::format("signal '{}' has {} bits", signal->name, signal->layout.bits),
                 of_profile ? "this profile's counter has 4" : "a counter has up to 32");
        }
    }

    void read_counting() {
        if (config_.counter.bits == 0) {
            for (const char* key : {"counter_max", "max_lost"}) {
                if (keys_[key]) fail(keys_[key], fmt::format("'{}' needs a counter", key), "add 'counter: SIGNAL'");
            }
            return;
        }
        const auto highest = static_cast<std::uint32_t>(
            config_.method == Checksum::e2e_profile_1 ? 14 : can::detail::low_bits(config_.counter.bits));
        config_.counter_max = number(keys_["counter_max"], 1, highest, highest);
        config_.max_lost = number(keys_["max_lost"], 0, config_.counter_max - 1, (config_.counter_max - 1) / 2);
    }

    void read_fold() {
        for (const Node& item : keys_["include"].items()) {
            if (choice(item, {"id", "length"}))
                (item.text() == "id" ? config_.include_id : config_.include_length) = true;
        }
        const auto highest = static_cast<std::uint32_t>(can::detail::low_bits(ok_ ? config_.checksum.bits : 32));
        config_.initial = number(keys_["initial"], 0, highest, 0);
        config_.invert = keys_["invert"].boolean(false);
    }

    void read_function(const Node& node) {
        function_ = node.text();
        if (function_.starts_with("::")) function_.erase(0, 2);
        if (node && !is_qualified_name(function_)) {
            fail(node, fmt::format("'{}' is not the name of a C++ function", function_), "write it as in my::checksum");
        }
    }

    /// The value for this message: `node` itself, or its item if it lists one for each message of the scan.
    Node own_part(const Node& node, bool is_listed) {
        if (!is_listed) return node;
        const auto items = node.items();
        if (items.size() == position_.count) return items[position_.index];
        fail(node,
             fmt::format("the number of entries is {}, but that of messages is {}", items.size(), position_.count),
             "give one value for all, or a list with one for each message");
        return keys_[""];
    }

    void read_profile() {
        const unsigned start = 8 * number(keys_["offset"], 0, 63, 0);
        config_.checksum = {start, method_.crc_bits};
        config_.counter = {start + method_.crc_bits, config_.method == Checksum::e2e_profile_5 ? 8U : 4U};
        const bool is_profile_4 = config_.method == Checksum::e2e_profile_4;
        if (is_profile_4) {
            config_.counter = {start + 23, 16, can::detail::ByteOrder::big_endian};
            config_.checksum = {start + 71, 32, can::detail::ByteOrder::big_endian};
        }
        if (config_.method == Checksum::e2e_profile_2) return read_data_id_list(require("data_id_list", "[1, 2, ...]"));

        if (config_.method == Checksum::e2e_profile_1) {
            read_checksum(keys_["checksum"]);
            read_counter(keys_["counter"]);
            const Node mode = keys_["data_id_mode"];
            if (choice(mode, method_.name == "e2e_p11" ? std::vector<std::string>{"both", "nibble"}
                                                       : names_of(data_id_modes)))
                config_.data_id_mode = *value_in(data_id_modes, mode.text());
        }
        const bool nibble = config_.data_id_mode == DataIdMode::nibble;
        if (nibble) config_.data_id_nibble = {start + 12, 4};
        const Node id = require("data_id", "0x123");
        const std::uint32_t highest = is_profile_4 ? UINT32_MAX : (nibble ? 0xFFF : 0xFFFF);
        config_.data_id = number(own_part(id, id.is_sequence()), 0, highest, 0);
    }

    void read_data_id_list(const Node& node) {
        const auto outer = node.items();
        const Node list = own_part(node, !outer.empty() && outer[0].is_sequence());
        if (!list) return;
        const auto items = list.items();
        if (items.size() != config_.data_id_list.size()) {
            return fail(list, fmt::format("'data_id_list' needs 16 bytes, but has {}", items.size()),
                        "give one for each value of the counter");
        }
        for (std::size_t i = 0; i < items.size(); ++i)
            config_.data_id_list.at(i) = static_cast<std::uint8_t>(number(items[i], 0, 0xFF, 0));
    }

    void check_places() {
        const std::array fields{config_.checksum, config_.counter, config_.data_id_nibble};
        for (const SignalLayout& field : fields) {
            if (can::detail::bytes_needed(field) > message_.length) {
                return fail(
                    node_,
                    fmt::format("the {} bytes of '{}' are too few for this protection", message_.length, message_.name),
                    "check 'method' and 'offset', which counts bytes");
            }
        }
        if (can::dbc::overlap(fields[0], fields[1]) || can::dbc::overlap(fields[0], fields[2]) ||
            can::dbc::overlap(fields[1], fields[2])) {
            return fail(node_, "the counter, the checksum and the data id's nibble need bits of their own",
                        "name signals that do not overlap");
        }
        if (method_.name.starts_with("e2e") && !keys_["checksum"] && !keys_["counter"]) check_header();
    }

    /// A signal within the profile's bytes only marks their place. One that reaches beyond them is data.
    void check_header() {
        const bool is_profile_4 = config_.method == Checksum::e2e_profile_4;
        const unsigned first = config_.checksum.start / 8 - (is_profile_4 ? 8 : 0);
        const unsigned end = can::detail::bytes_needed(is_profile_4 ? config_.checksum : config_.counter);
        const SignalLayout before_crc{8 * first, is_profile_4 ? 64U : 0U};
        for (const Signal& signal : message_.signals) {
            const auto hit = [&](const SignalLayout& field) { return can::dbc::overlap(field, signal.layout); };
            const bool within =
                can::detail::bits_before(signal.layout) / 8 >= first && can::detail::bytes_needed(signal.layout) <= end;
            if (within ||
                !(hit(config_.checksum) || hit(config_.counter) || hit(config_.data_id_nibble) || hit(before_crc)))
                continue;
            return fail(
                node_,
                fmt::format("the profile's bytes {} to {} cut into the signal '{}'", first, end - 1, signal.name),
                "check 'method' and 'offset', which counts bytes");
        }
    }

    const Node& node_;
    const Method& method_;
    const Message& message_;
    ScanPosition position_;
    Mapping keys_;
    can::detail::ProtectionConfig config_;
    std::string function_;
    bool ok_ = true;
};

}  // namespace

std::vector<std::string> protection_methods() { return names_of(methods); }

std::optional<Protection> read_protection(const Node& node, const Message& message, ScanPosition position) {
    if (!node) return std::nullopt;
    const auto entries = node.is_mapping() ? node.entries() : std::vector<Entry>{};
    const auto method = index_named(entries, "method");
    if (!method) {
        node.error("'protection' needs 'method'", "write it as in {method: e2e_p05, data_id: 0x123}");
        return std::nullopt;
    }
    const auto index = entries[*method].value.index_in(names_of(methods));
    return index ? ProtectionReader{node, methods.at(*index), message, position}.read() : std::nullopt;
}

}  // namespace executor::model
