#include "src/facade/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "src/core/clock.hpp"

namespace executor::detail {

/// Of one kind of job, on the CPU and on the GPU.
struct Timings {
    /// The median of the last three runs, so that one slow run, such as the first, moves nothing.
    struct Side {
        [[nodiscard]] Duration typical() const {
            return std::clamp(last[2], std::min(last[0], last[1]), std::max(last[0], last[1]));
        }
        std::array<Duration, 3> last{longest_wait, longest_wait, longest_wait};
        std::size_t runs = 0;
    };

    std::mutex mutex;
    Side cpu;
    Side gpu;
    std::size_t choices = 0;
    bool prefers_gpu = false;
};

Trial::Trial(std::shared_ptr<Timings> timings, bool on_gpu) noexcept
    : timings_{std::move(timings)}, submitted_{monotonic_now()}, on_gpu_{on_gpu} {}

Trial::~Trial() {
    if (!timings_) return;
    const Duration taken = ran_ ? monotonic_now() - submitted_ : longest_wait;
    const std::lock_guard lock{timings_->mutex};
    Timings::Side& side = on_gpu_ ? timings_->gpu : timings_->cpu;
    side.last[side.runs++ % side.last.size()] = taken;
}

Placement::Choice Placement::choose(const std::string& job, std::size_t size, const std::string& gpu) {
    constexpr std::size_t first_trials = 6;
    constexpr std::size_t retrial_every = 64;
    std::shared_ptr<Timings> timings;
    {
        const std::lock_guard lock{mutex_};
        if (kinds_.size() == most_kinds) kinds_.clear();
        auto& kind = kinds_[fmt::format("{}\n{}\n{}", job, gpu, std::bit_width(size))];
        if (!kind) kind = std::make_shared<Timings>();
        timings = kind;
    }
    const std::lock_guard lock{timings->mutex};
    const Duration preferred = (timings->prefers_gpu ? timings->gpu : timings->cpu).typical();
    const Duration other = (timings->prefers_gpu ? timings->cpu : timings->gpu).typical();
    if (other < preferred - preferred / 10) timings->prefers_gpu = !timings->prefers_gpu;
    const std::size_t choice = timings->choices++;
    const bool on_gpu = choice < first_trials ? choice % 2 == 1 : timings->prefers_gpu != (choice % retrial_every == 0);
    return {on_gpu, Trial{timings, on_gpu}};
}

}  // namespace executor::detail
