#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <executor/codec/detail/signal.hpp>
#include <executor/core/time.hpp>

#include "can/codec/frame_rules.hpp"

/// The content of a DBC file. Threads: any. Realtime: unsafe.
namespace executor::can::dbc {

struct Flaw {
    enum class Spoils : std::uint8_t { nothing, start_value, cycle_time, signal };

    int line = 0;
    std::string message;
    Spoils spoils = Spoils::nothing;  ///< of a minor flaw
};

struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    friend bool operator==(const Range&, const Range&) = default;
};

struct Choice {
    std::int64_t raw = 0;  ///< as detail::decode<std::int64_t>() gives it
    std::string label;
};

struct Signal {
    std::string name;
    detail::SignalLayout layout{};
    std::string unit{};
    int line = 0;
    bool is_multiplexor = false;
    std::vector<Range> selected_by{};          ///< the multiplexor's raw values for which it is present; empty: always
    std::optional<std::size_t> multiplexor{};  ///< index in the message
    std::uint64_t start_raw = 0;
    std::vector<Choice> choices{};
    bool flawed = false;  ///< it cannot be read from a frame; its message's flaws say why
};

struct Message {
    std::string name;
    std::uint32_t id = 0;                     ///< above max_extended_id if it is unreadable
    std::uint32_t id_mask = max_extended_id;  ///< the bits in which a frame's id must agree; fewer for J1939
    bool extended = false;
    bool j1939 = false;
    bool fd = false;
    bool bit_rate_switch = false;
    unsigned length = 0;
    std::size_t file = 0;  ///< its position among the databases that were merged
    int line = 0;
    Duration cycle_time{};
    std::string sender{};
    std::vector<Signal> signals{};
    std::vector<Flaw> flaws{};        ///< what makes this message unusable; the others are unaffected
    std::vector<Flaw> minor_flaws{};  ///< its frames are read correctly in spite of these

    /// Whether it needs J1939's transport protocol.
    [[nodiscard]] bool is_long() const noexcept { return j1939 && !fd && length > 8; }
    /// With the padding that CAN FD needs.
    [[nodiscard]] std::uint8_t sent_length() const noexcept {
        return is_long() ? static_cast<std::uint8_t>(length) : padded_length(length);
    }
    /// Signals that no frame has together may share a name. This is the first.
    [[nodiscard]] const Signal* find(std::string_view signal) const noexcept;
    /// Whether the multiplexors in `data` select `signal`.
    [[nodiscard]] bool carries(const Signal& signal, const std::uint8_t* data) const noexcept;
};

struct Database {
    std::vector<Message> messages;
    std::vector<Flaw> flaws;  ///< lines that were not understood and belong to no message

    [[nodiscard]] const Message* find(std::string_view message) const noexcept;
};

inline constexpr std::size_t largest_file = std::size_t{64} << 20U;

/// Reads what it can and notes the rest as flaws, for the caller to weigh by what it uses. Its texts are UTF-8.
[[nodiscard]] Database parse(std::string_view bytes);

/// The messages of several files that describe one bus, in their order. Flaws outside messages are left behind.
[[nodiscard]] Database merge(std::vector<Database> databases);

/// Whether two files say the same about a message, as when each node's file repeats what it receives.
[[nodiscard]] bool same_definition(const Message& left, const Message& right) noexcept;

/// Whether two layouts within a frame share a bit.
[[nodiscard]] bool overlap(const detail::SignalLayout& left, const detail::SignalLayout& right) noexcept;

/// Why frames of a message give fewer signals than its file lists.
[[nodiscard]] std::vector<Flaw> decoding_flaws(const Message& message);

/// Why the values given to a message without flaws would not be those on the wire.
[[nodiscard]] std::vector<Flaw> sending_flaws(const Message& message);

}  // namespace executor::can::dbc
