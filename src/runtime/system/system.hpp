#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/stats.hpp"

namespace executor::runtime {

/// Sets the variables that CUDA reads at its start, for a system with waiting gates, unless the user has set them.
/// Threads: the only one of the process. Realtime: unsafe.
void prepare_cuda(const detail::SystemConfig& config);

/// A system from its tables: everything is paid for in create(). One at a time may use iceoryx.
/// Threads: one. Realtime: unsafe.
class System {
public:
    struct Outcome {
        Stats stats;
        std::vector<Error> errors;  ///< what went wrong after the start: a damaged log, a full disk, a lost GPU
    };

    /// What only the owner of the process can do. The watchdog's thread calls them, in real time.
    struct Process {
        /// When it was told to end within a second, or `never`.
        std::function<Time()> terminated_at;
        /// Ends it. `outcome` is null if run() has given one, or is about to.
        std::function<void(const Outcome* outcome)> end;
    };

    /// `notify` gets the lines that a user should see, during create() and run().
    [[nodiscard]] static Result<std::unique_ptr<System>> create(const Options& options,
                                                                std::function<void(const std::string&)> notify,
                                                                Process process = {});
    ~System();

    /// Runs until the duration or the replay ends, or `interrupted` holds. Work in flight is then finished, and the
    /// substitutes are sent. Call it once.
    [[nodiscard]] Outcome run(const std::function<bool()>& interrupted);

    /// After run(): a kernel has not ended. Nothing is then freed, and the process should end with _exit().
    [[nodiscard]] bool is_stuck() const noexcept;

private:
    class Parts;
    explicit System(std::unique_ptr<Parts> parts);

    std::unique_ptr<Parts> parts_;
};

}  // namespace executor::runtime
