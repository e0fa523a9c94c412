#pragma once

#include <optional>
#include <string>
#include <vector>

#include <executor/codec/frame.hpp>

#include "src/core/result.hpp"

/// The part of a log that --from, --to, --id and --interface choose. Threads: any. Realtime: unsafe.
namespace executor::ctl {

/// "10s" counts from the log's first frame, and "46418.5" is a stamp in it.
struct Moment {
    [[nodiscard]] static Result<Moment> parse(std::string_view text);
    [[nodiscard]] Time in_log_from(Time start) const noexcept { return (is_stamp ? Time{} : start) + time; }

    Duration time{};
    bool is_stamp = false;
};

/// "1A5" or "0x700..0x7FF". As in a log, eight digits mean an id of 29 bits.
struct IdRange {
    [[nodiscard]] static Result<IdRange> parse(std::string_view text);
    [[nodiscard]] bool contains(const can::Frame& frame) const noexcept {
        return !frame.error && first <= frame.id && frame.id <= last && (frame.extended ? has_extended : has_standard);
    }

    std::string text;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    bool has_standard = false;
    bool has_extended = false;
};

/// "can0", or "can0=body" to give it another name.
struct ChosenInterface {
    [[nodiscard]] static Result<ChosenInterface> parse(std::string_view text);

    std::string logged;
    std::string name;
};

/// An empty list takes all.
struct Selection {
    std::optional<Moment> from{};
    std::optional<Moment> to{};  ///< the first that is left out
    std::vector<IdRange> ids{};
    std::vector<ChosenInterface> interfaces{};
};

}  // namespace executor::ctl
