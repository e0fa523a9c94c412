#pragma once

#include <algorithm>
#include <executor/runtime/fault.hpp>

#include "can/service/ecu.hpp"
#include "can/service/fault_status.hpp"
#include "src/core/clock.hpp"

namespace executor::can {

/// Turns test results into stored faults. It reads no clock. Threads: one at a time. Realtime: unsafe.
class FaultMemory {
public:
    using Results = runtime::detail::FaultCell::Results;

    struct Record {
        std::uint8_t status = fault_status::cleared;
        std::uint8_t failed_cycles = 0;  ///< with no clean one between
        std::uint8_t clean_cycles = 0;   ///< since it last failed
        std::uint8_t occurrences = 0;
        std::vector<std::uint8_t> snapshot{};  ///< a count, and so many identifiers with their bytes; or nothing
    };

    FaultMemory(const detail::DiagnosticsConfig& config, IEcu& ecu);

    /// What has been reported of a fault since the last call.
    void take(std::size_t fault, Results results, Time now);
    /// Judges the operation cycle before, and begins another.
    void begin_cycle();
    /// Until the next begins, results change nothing.
    void end_cycle() noexcept { is_in_cycle_ = false; }
    [[nodiscard]] bool is_in_cycle() const noexcept { return is_in_cycle_; }
    /// All, or one code. Returns false if there is no such code.
    bool clear(std::optional<std::uint32_t> code);
    /// While it is off, results change nothing.
    void switch_off(bool is_off) noexcept { is_off_ = is_off; }

    /// What is to outlast a restart. docs/diagnostics.md has its format.
    [[nodiscard]] std::vector<std::uint8_t> save() const;
    /// Before the first cycle. Returns false, and changes nothing, if `bytes` is not from save().
    bool load(Bytes bytes);

    /// Grows whenever a record changes.
    [[nodiscard]] std::uint64_t changes() const noexcept { return changes_; }
    [[nodiscard]] const std::vector<Record>& records() const noexcept { return records_; }
    [[nodiscard]] const detail::DiagnosticsConfig& config() const noexcept { return config_; }
    /// Null if no data has that identifier.
    [[nodiscard]] const detail::DataConfig* find_data(std::uint32_t id) const noexcept {
        const auto found = std::ranges::find(config_.data, id, &detail::DataConfig::id);
        return found != config_.data.end() ? &*found : nullptr;
    }

private:
    /// Of the results in a row that are alike.
    struct Row {
        bool has_failed = false;
        Time since = never;
        std::uint16_t uncounted = 0;  ///< those from before a clear, or from while it was off
        std::uint16_t length = 0;
    };

    void judge(std::size_t fault, bool has_failed, std::uint16_t in_a_row, Time now);
    void note_failure(std::size_t fault);
    void set_status(std::size_t fault, unsigned set, unsigned reset) noexcept;
    [[nodiscard]] bool is_readable(Bytes snapshot) const;

    const detail::DiagnosticsConfig& config_;
    IEcu& ecu_;
    std::vector<Record> records_;
    std::vector<Row> rows_;
    std::vector<std::uint8_t> foreign_;  // records of codes that only another build has
    bool is_off_ = false;
    bool is_in_cycle_ = false;
    std::uint64_t changes_ = 0;
};

}  // namespace executor::can
