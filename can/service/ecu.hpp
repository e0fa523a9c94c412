#pragma once

#include <executor/service/detail/config.hpp>

#include "can/transport/bytes.hpp"
#include "src/support/parameter_text.hpp"

namespace executor::can {

/// A topic's samples, one at a time.
class ISamples {
public:
    struct Sample {
        Bytes bytes;  ///< zeros, unless it is valid
        bool is_valid = false;
        Time time{};
    };

    virtual ~ISamples() = default;
    /// Moves on, if another has come.
    virtual bool next() = 0;
    /// Until the next call of next().
    [[nodiscard]] virtual Sample sample() const = 0;
    /// Those that came while too many were waiting.
    [[nodiscard]] virtual std::uint64_t dropped() const = 0;
};

/// All that a request can reach of a running system. Threads: the services'. Realtime: unsafe.
class IEcu {
public:
    struct Parameter {
        OwnedValue present;
        runtime::detail::ParameterRules rules{};
    };
    enum class Storage : std::uint8_t { done, pending, failed };

    virtual ~IEcu() = default;

    [[nodiscard]] virtual bool is_in(detail::ModeSet modes) const = 0;
    [[nodiscard]] virtual Parameter parameter(detail::ParameterRef which) = 0;
    /// Returns false if the value breaks its rules. `by` names the protocol, for the record.
    virtual bool tune(detail::ParameterRef which, const runtime::detail::Value& value, std::string_view by) = 0;
    /// Appends its bytes as UDS sends them. Returns false, and appends nothing, if it has no valid value now.
    virtual bool read(const detail::DataConfig& data, std::vector<std::uint8_t>& bytes) = 0;
    /// Of the fault memory as it is now.
    [[nodiscard]] virtual Storage storage() = 0;
};

}  // namespace executor::can
