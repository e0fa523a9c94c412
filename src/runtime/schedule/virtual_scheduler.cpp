#include <algorithm>
#include <deque>
#include <vector>

#include "src/runtime/schedule/scheduler.hpp"

namespace executor::runtime {
namespace {

class VirtualScheduler final : public IScheduler {
public:
    explicit VirtualScheduler(Clock& clock) noexcept : clock_{clock} {}

    Result<void> host(Worker& worker) override {
        Guest& guest = guests_.emplace_back(worker, clock_);
        worker.waker.bind(guest);
        const auto rank = [](const Guest* each) { return -each->worker.config.thread.priority; };
        by_priority_.insert(std::ranges::upper_bound(by_priority_, rank(&guest), {}, rank), &guest);
        return {};
    }

    Result<void> configure(rt::Thread& /*thread*/, const rt::detail::ThreadConfig& /*config*/) override { return {}; }
    Result<void> lock_memory() override { return {}; }
    void start() override {}
    void stop() noexcept override {}
    [[nodiscard]] bool is_realtime() const noexcept override { return false; }

    void run_until(Time limit, const std::function<bool()>& done) override {
        while (!done()) {
            Guest* const next =
                by_priority_.empty() ? nullptr : *std::ranges::min_element(by_priority_, {}, &Guest::due);
            if (next == nullptr || next->due >= limit) {
                if (limit != never) clock_.advance_to(limit);
                return;
            }
            clock_.advance_to(next->due);
            next->due = never;
            const Time due = std::max(next->worker.step(), clock_.now());
            next->due = std::min(next->due, due);
        }
    }

private:
    struct Guest final : IWaker {
        Guest(Worker& hosted, const Clock& time) noexcept : worker{hosted}, clock{time}, due{time.now()} {}
        void wake() noexcept override { due = std::min(due, clock.now()); }

        Worker& worker;
        const Clock& clock;
        Time due;
    };

    Clock& clock_;
    std::deque<Guest> guests_;
    std::vector<Guest*> by_priority_;
};

}  // namespace

std::unique_ptr<IScheduler> make_virtual_scheduler(Clock& clock) { return std::make_unique<VirtualScheduler>(clock); }

}  // namespace executor::runtime
