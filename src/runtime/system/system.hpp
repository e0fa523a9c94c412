#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu/backends.hpp"
#include "src/core/result.hpp"
#include "src/rt/bell.hpp"
#include "src/runtime/notify.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/stats.hpp"

namespace executor::runtime {

class Dataflow;
struct Parts;

/// In an idle mode, System::run() looks at its `interrupted` only once a second, and when this is rung.
inline rt::Bell main_thread_bell;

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

    /// What the program around it provides. All but the last may be empty, and are called on any thread.
    struct Environment {
        /// When the process was told to end within a second, or `never`.
        std::function<Time()> terminated_at{};
        /// Ends it. `outcome` is null if run() has given one, or is about to.
        std::function<void(const Outcome* outcome)> end{};
        /// With this, it owns the process's crash signals while it runs, and gives the counters as they were at a
        /// crash.
        std::function<void(const Stats& stats)> crashed{};
        /// Told each task whose destructor is about to run, and then nothing.
        std::function<void(std::string_view task)> destroying{};
        std::function<decltype(gpu::open_device)> open_device = gpu::open_device;
    };

    /// `notify` gets the lines that a user should see, during create() and run().
    [[nodiscard]] static Result<std::unique_ptr<System>> create(const Options& options, Notify notify);
    [[nodiscard]] static Result<std::unique_ptr<System>> create(const Options& options, Notify notify,
                                                                const Environment& environment);
    ~System();

    /// Runs until the duration or the replay ends, or `interrupted` holds. Work in flight is then finished, and the
    /// substitutes are sent. Call it once. `on_start` is called when its threads run and a crash would be caught.
    [[nodiscard]] Outcome run(const std::function<bool()>& interrupted, const std::function<void()>& on_start = {});

    /// Before run(), to listen to its runs and chains.
    [[nodiscard]] Dataflow& dataflow() noexcept;

    /// After run(): a kernel has not ended. Nothing is then freed, and the process should end with _exit().
    [[nodiscard]] bool is_stuck() const noexcept { return is_stuck_; }

private:
    explicit System(std::unique_ptr<Parts> parts);

    std::unique_ptr<Parts> parts_;
    bool is_stuck_ = false;
};

}  // namespace executor::runtime
