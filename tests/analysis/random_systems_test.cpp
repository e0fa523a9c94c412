#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "tests/analysis/simulation.hpp"
#include "tests/support/files.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// Two buses, two cores, a GPU, and up to three chains of up to three tasks.
class RandomSystem {
public:
    RandomSystem(std::mt19937& random, const test::TempDir& folder) : random_{random} {
        std::iota(ids_.begin(), ids_.end(), 1);
        std::ranges::shuffle(ids_, random);
        for (Side& side : sides_) {
            for (unsigned i = pick(9); i-- > 0;) add_message(side, period());
            for (unsigned i = pick(4); i-- > 0;)
                side.transmit += fmt::format("{}: {{period: {}ms}}, ", add_message(side, 0), period());
        }
        for (unsigned chain = 1 + pick(3); chain-- > 0;) add_chain(chain);
        std::string channels;
        for (std::size_t i = 0; i < sides_.size(); ++i) {
            add_message(sides_[i], 100);
            folder.write(fmt::format("{}.dbc", i), sides_[i].dbc);
            channels += fmt::format(
                "  c{0}: {{interface: can{0}, dbc: {0}.dbc, bitrate: {1}k, tx_depth: {2}, {3}, receive: {{{4}}}, "
                "transmit: {{{5}}}}}\n",
                i, 125U << pick(3), one_of({1, 1, 2, 6}), scheduling(), sides_[i].receive, sides_[i].transmit);
        }
        yaml = fmt::format(
            "format: 1\nname: random\nchannels:\n{}threads: {{t0: {{{}}}, t1: {{{}}}}}\ngpus: {{g: {{backend: {}, "
            "{}}}}}\n"
            "types: {{T: {{x: u8}}}}\ntopics: {{{}}}\ntasks:\n{}chains:\n{}",
            channels, scheduling(), scheduling(), pick(2) == 0 ? "cuda" : "host", scheduling(), topics_, tasks_,
            chains_);
        path = folder.write("system.yaml", yaml);
    }

    std::string yaml;
    std::string path;

private:
    struct Side {
        std::string dbc;
        std::string receive;
        std::string transmit;
    };

    unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }
    int one_of(std::initializer_list<int> values) { return values.begin()[pick(values.size())]; }
    int period() { return one_of({5, 7, 10, 10, 20, 33, 50}); }
    std::string scheduling() { return fmt::format("priority: {}, cpu: {}", 10 + 2 * pick(20), pick(2)); }

    std::string add_message(Side& side, int cycle) {
        const std::uint32_t low = ids_.at(used_ids_++);
        const std::uint32_t id = pick(4) == 0 ? 0x8000'0000 | low << 18U | pick(1000) : low;
        side.dbc += fmt::format("BO_ {0} M{1}: {2} X\nBA_ \"GenMsgCycleTime\" BO_ {0} {3};\n", id, low, pick(9), cycle);
        return fmt::format("M{}", low);
    }

    void add_chain(unsigned chain) {
        const unsigned from = pick(2);
        const unsigned to = pick(2);
        const std::string input = add_message(sides_[from], period());
        const std::string output = add_message(sides_[to], 0);
        sides_[from].receive += input + ": , ";
        const std::array ways{"send: on_write", "send: on_write", "send: on_write, min_gap: 4ms", "period: 10ms"};
        sides_[to].transmit += fmt::format("{}: {{{}}}, ", output, ways[pick(ways.size())]);
        std::string edge = fmt::format("c{}.{}", from, input);
        chains_ += fmt::format("  chain{}: {{path: [{}", chain, edge);
        for (unsigned count = 1 + pick(3), hop = 0; hop < count; ++hop) {
            const std::string name = fmt::format("task{}{}", chain, hop);
            const bool is_stage = count == 3 && hop == 1 && pick(3) > 0;
            const std::string release =
                !is_stage && pick(5) == 0 ? fmt::format("period: {}ms, reads: ", period()) : "trigger: ";
            const std::array places{"c0", "c1", "t0", "t1"};
            const std::string place =
                is_stage ? (pick(2) == 0 ? "g" : "g, dispatch: armed") : places[pick(places.size())];
            const std::string written = hop + 1 == count ? fmt::format("c{}.{}", to, output) : name + "_out";
            if (hop + 1 < count) topics_ += written + ": {type: T}, ";
            tasks_ += fmt::format("  {}: {{class: X, runs_on: {}, {}{}, writes: {}, budget: {}us}}\n", name, place,
                                  release, edge, written, 20U << pick(8));
            chains_ += ", " + name;
            edge = written;
        }
        chains_ += ", " + edge + "]}\n";
    }

    std::mt19937& random_;
    std::array<std::uint32_t, 64> ids_{};
    std::size_t used_ids_ = 0;
    std::array<Side, 2> sides_;
    std::string topics_;
    std::string tasks_;
    std::string chains_;
};

TEST(RandomSystems, NeverExceedABoundInASimulation) {
    const test::TempDir folder;
    std::map<Bound::Kind, std::vector<double>> ratios;
    for (unsigned seed = 0, sound = 0; sound < 1000; ++seed) {
        std::mt19937 random{seed};
        const RandomSystem files{random, folder};
        model::Diagnostics diagnostics;
        const auto system = model::read_system(files.path, test::source_folder() / "targets", diagnostics);
        ASSERT_TRUE(system) << diagnostics.text();
        const Timing timing = analyse_timing(*system);
        if (std::ranges::any_of(timing.bounds, [](const Bound& bound) { return bound.time.value() >= unbounded; }))
            continue;
        ++sound;

        const auto longest = test::simulate(*system, 1s, random);

        for (const Bound& bound : timing.bounds) {
            ASSERT_LE(longest.at(bound.name).count(), bound.time->count()) << bound.name << ", seed " << seed << "\n"
                                                                           << files.yaml;
            ratios[bound.kind].push_back(1.0 * *bound.time / longest.at(bound.name));
        }
    }
    for (auto& [kind, values] : ratios) {
        std::ranges::sort(values);
        const double median = values[values.size() / 2];
        fmt::print(
            "{} {}s: the bound is {:.2f} times the longest seen at the median, and {:.2f} at the 90th percentile\n",
            values.size(), name_of(kind), median, values[values.size() * 9 / 10]);
        EXPECT_LT(median, 3) << "the bounds have become loose";
    }
}

}  // namespace
}  // namespace executor::analysis
