#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include <executor/codec/frame.hpp>

#include "can/codec/dbc.hpp"

/// Decoding with DBC files that are known only at run time.
namespace executor::can::dbc {

/// A physical value. An unscaled signal stays an integer, since a double holds only 53 bits.
using Value = std::variant<std::uint64_t, std::int64_t, double>;

/// Finds the messages of one bus.
class Decoder {
public:
    /// Of two messages with one id, the first counts. Realtime: unsafe.
    explicit Decoder(std::vector<Database> databases);

    /// The message with the frame's id, or else its J1939 PGN. Null if there is none, and for remote and error frames.
    /// Threads: any. Realtime: safe.
    [[nodiscard]] const Message* find(const Frame& frame) const noexcept;

    /// What find() points into. Threads: any. Realtime: safe.
    [[nodiscard]] const std::vector<Message>& messages() const noexcept { return database_.messages; }

private:
    /// Positions in messages(), by the arbitration key of the masked id.
    struct Index {
        std::uint32_t id_mask = 0;
        std::unordered_map<std::uint32_t, std::size_t> positions{};
    };

    Database database_;
    std::vector<Index> indices_;  // the widest mask first
};

/// Whether `frame` is long enough for `signal` and selects it, and neither it nor a multiplexor of it is flawed.
/// Threads: any. Realtime: safe.
[[nodiscard]] bool is_present(const Message& message, const Signal& signal, const Frame& frame) noexcept;

/// Of a signal that is present. Threads: any. Realtime: safe.
[[nodiscard]] Value value_of(const Signal& signal, const Frame& frame) noexcept;

/// The value table's text for a signal that is present, or nothing. Threads: any. Realtime: safe.
[[nodiscard]] std::string_view label_of(const Signal& signal, const Frame& frame) noexcept;

/// Calls `visit(const Signal&, Value)` for each signal that is present, in the file's order.
/// Threads: any. Realtime: as `visit` is.
template <class Visit>
void for_each_signal(const Message& message, const Frame& frame, Visit visit) {
    for (const Signal& signal : message.signals) {
        if (is_present(message, signal, frame)) visit(signal, value_of(signal, frame));
    }
}

}  // namespace executor::can::dbc
