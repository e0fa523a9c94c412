#include <fmt/core.h>
#include <gmock/gmock.h>

#include "src/support/text.hpp"
#include "tests/support/files.hpp"
#include "tests/timing/random_system.hpp"
#include "tests/timing/search.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::test {
namespace {

using analysis::Bound;

/// tools/soak sets these higher.
unsigned setting(const char* name, unsigned usual) {
    const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    return text != nullptr ? parse_number<unsigned>(text).value() : usual;
}

/// The bounds rest on there being no overload, and on no stage giving samples up.
bool is_sound(const model::System& system, const analysis::Timing& timing, bool on_fallbacks) {
    return std::ranges::none_of(timing.bounds, [&](const Bound& bound) {
        const auto task = std::ranges::find(system.tasks, bound.name, &model::Task::name);
        const auto time = on_fallbacks ? bound.on_fallbacks : bound.time;
        const bool can_give_up = task != system.tasks.end() && task->on_gpu() && bound.deadline > Duration::zero();
        const bool is_overloaded_across_modes = bound.guess.message.starts_with("just after a switch");
        return time >= analysis::unbounded || is_overloaded_across_modes ||
               (can_give_up && (!time || bound.is_too_long(time)));
    });
}

class RandomSystems : public testing::Test {
protected:
    /// Searches so many sound systems, from that seed on.
    void play(unsigned first_seed, unsigned systems, unsigned plays) {
        for (unsigned seed = setting("EXECUTOR_TIMING_SEED", first_seed); systems > 0; ++seed) {
            const auto files = random_system(seed);
            for (const auto& [name, text] : files) folder_.write(name, text);
            model::Diagnostics diagnostics;
            const auto system = model::read_system(folder_ / "system.yaml", "", diagnostics);
            ASSERT_TRUE(system) << diagnostics.text();
            const analysis::Timing timing = analysis::analyse_timing(*system);
            if (!is_sound(*system, timing, false)) continue;
            --systems;

            const Observations seen = search(*system, timing, plays);
            std::string wrong = violations(timing, seen);
            if (std::ranges::any_of(timing.bounds, [](const Bound& bound) { return bound.on_fallbacks.has_value(); }) &&
                is_sound(*system, timing, true))
                wrong += violations(timing, search(*system, timing, plays / 4 + 1, true), true);
            EXPECT_TRUE(wrong.empty()) << "seed " << seed << "\n"
                                       << wrong << files.at("system.yaml") << files.at("target.yaml");
            note_ratios(timing, seen);
        }
    }

    void note_ratios(const analysis::Timing& timing, const Observations& seen) {
        for (const Bound& bound : timing.bounds) {
            const auto found = seen.find(bound.name);
            if (!bound.time || !bound.guess.message.empty() || found == seen.end() ||
                found->second.longest == Duration::zero())
                continue;
            ratios_[bound.is_ours ? fmt::format("{}s", name_of(bound.kind)) : "messages of other nodes"].push_back(
                1.0 * *bound.time / found->second.longest);
        }
    }

    TempDir folder_;
    std::map<std::string, std::vector<double>> ratios_;
};

TEST_F(RandomSystems, NeverExceedABound) {
    play(1'000'000, setting("EXECUTOR_TIMING_SYSTEMS", 40) * 10, 12);
    EXPECT_EQ(ratios_.size(), 5U) << "a kind of bound was never seen";
}

TEST_F(RandomSystems, WithModesTriggersQueuesAndServicesNeverExceedABound) {
    play(first_ecu_seed, setting("EXECUTOR_TIMING_SYSTEMS", 12) * 10, 12);
    EXPECT_GE(ratios_.size(), 4U) << "a kind of bound was never seen";
}

TEST_F(RandomSystems, ComeCloseToTheirBoundsAtTheWorstPhasingFound) {
    play(0, setting("EXECUTOR_TIMING_SYSTEMS", 40), setting("EXECUTOR_TIMING_PLAYS", 400));
    for (auto& [kind, values] : ratios_) {
        std::ranges::sort(values);
        const double median = values[values.size() / 2];
        fmt::print(
            "{} {}: the bound is {:.2f} times the longest found at the median, and {:.2f} at the 90th percentile\n",
            values.size(), kind, median, values[values.size() * 9 / 10]);
        // So few plays find less than the long run does.
        EXPECT_LT(median, values.size() < 50 ? 3 : 2) << "the bounds have become loose";
    }
}

}  // namespace
}  // namespace executor::test
