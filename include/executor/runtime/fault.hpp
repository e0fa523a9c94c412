#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

namespace executor {
namespace runtime::detail {

/// A fault's test results, between two looks of the fault memory. Threads: any. Realtime: safe, lock-free.
class FaultCell {
public:
    /// Each counts results in a row.
    struct alignas(8) Results {
        std::uint16_t failed = 0;  ///< one of these two is zero
        std::uint16_t passed = 0;
        std::uint16_t most_failed = 0;  ///< since the last look
        std::uint16_t most_passed = 0;
    };

    void report(bool has_failed) noexcept {
        change([&](Results& results) {
            std::uint16_t& row = has_failed ? results.failed : results.passed;
            std::uint16_t& most = has_failed ? results.most_failed : results.most_passed;
            (has_failed ? results.passed : results.failed) = 0;
            if (row < UINT16_MAX) ++row;
            most = std::max(most, row);
        });
    }
    Results look() noexcept {
        return change([](Results& results) { results.most_failed = results.most_passed = 0; });
    }
    void reset() noexcept { results_.store({}, std::memory_order_relaxed); }

private:
    /// Returns them as they were.
    template <class Edit>
    Results change(const Edit& edit) noexcept {
        for (Results before = results_.load(std::memory_order_relaxed);;) {
            Results after = before;
            edit(after);
            if (results_.compare_exchange_weak(before, after, std::memory_order_relaxed)) return before;
        }
    }

    std::atomic<Results> results_{Results{}};
};

}  // namespace runtime::detail

/// A member of `io.faults`.
class Fault {
public:
    explicit Fault(runtime::detail::FaultCell& cell) noexcept : cell_{cell} {}

    /// The result of one test. It counts at once, even if run() then throws.
    /// Threads: the one that called run(). Realtime: safe.
    void report(bool has_failed) const noexcept { cell_.report(has_failed); }

private:
    runtime::detail::FaultCell& cell_;
};

/// A member of a Tester's `faults`. Threads: one.
class TestFault {
public:
    /// The last result that the last run has reported, before any debouncing.
    [[nodiscard]] std::optional<bool> reported() {
        const auto results = cell_.look();
        return results.failed + results.passed == 0 ? std::nullopt : std::optional{results.failed > 0};
    }

    /// For the Tester.
    Fault begin_run() noexcept {
        cell_.reset();
        return Fault{cell_};
    }

private:
    runtime::detail::FaultCell cell_;
};

}  // namespace executor
