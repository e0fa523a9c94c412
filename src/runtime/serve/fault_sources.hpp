#pragma once

#include <executor/runtime/fault.hpp>
#include <executor/service/detail/config.hpp>

#include "src/runtime/serve/port.hpp"

namespace executor::runtime {

/// Makes test results of what the runtime counts anyway, so a tied fault costs a realtime thread nothing.
/// Threads: the services' own. Realtime: unsafe.
class FaultSource {
public:
    /// Threads: set-up.
    FaultSource(Parts& parts, const can::detail::FaultConfig& config);

    /// Reports what has happened since the last call.
    void look(Parts& parts, detail::FaultCell& cell);

private:
    struct Reading {
        std::uint64_t failures = 0;
        std::uint64_t passes = 0;
        std::optional<bool> fails_now{};  ///< of a state that lasts
    };

    [[nodiscard]] Reading read(Parts& parts);
    [[nodiscard]] Reading read_import(Parts& parts);

    const can::detail::FaultConfig& config_;
    std::optional<TopicReader> fed_;
    Reading before_;
    bool failed_last_ = false;
};

}  // namespace executor::runtime
