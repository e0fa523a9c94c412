#include <algorithm>
#include <numeric>

#include "tools/network/cuda/emit.hpp"
#include "tools/network/cuda/source.hpp"

namespace executor::network {
namespace {

using DigitRole = Digit::Role;

/// Code that runs once is only as fast as it is fetched. So the folds' loops are unrolled up to this many terms, over
/// the square of their number.
constexpr int unrolled_terms = 32768;

class StepEmitter : public Source {
public:
    StepEmitter(const Jobs& jobs, const Schedule& schedule, std::size_t index)
        : jobs_{jobs}, schedule_{schedule}, index_{index} {}

    void load() {
        if (tiling_.held > 0)
            line("{}{}{}{} = {}; }});", each_unit(), loops_over(turns()), guard_of(false), held(), weight_at(step_.b));
        for (std::size_t which = 0; const ExecutorPlace& place : operands_of(job_)) {
            const auto packed = schedule_.packed.find({index_, which++});
            if (packed == schedule_.packed.end()) continue;
            const Layout layout = tiling_.packed(place);
            line("for_each<{}>(threadIdx.x, [&](unsigned i) {{ {}{}local[{} + i] = {}; }});", layout.size,
                 decoded("i", tiling_.digits, layout.strides), guard_of(true, &place), packed->second,
                 weight_at(place));
        }
    }

    /// The stores come last, so that the compiler may put the loads of all items first.
    void compute() {
        const Digits tile = tiling_.with(DigitRole::tile);
        if (const int size = tiling_.split_axis < 0 ? 0 : step_.size[tiling_.split_axis];
            size > 0 && tiling_.share * (schedule_.blocks - 1) >= size)
            line("if (blockIdx.x * {} < {})", tiling_.share, size);
        line("{{\n{}\nfloat xs[{}] = {{}};", each_unit(), tiling_.kept());
        if (step_.a.space != EXECUTOR_NO_SPACE) fold();
        const std::string each_item = fmt::format(
            "UNROLL() for (int j = 0; j < {}; ++j) {{ {}", tiling_.kept(),
            decoded(fmt::format("(lane / {}U * {} + j)", tiling_.copies(), tiling_.kept()), tile, dense(tile)));
        std::string instructions;
        std::string stores;
        std::string publishing;
        int staging = schedule_.staging;
        for (std::size_t i = 0; i < job_.chain.size(); ++i) {
            const auto& [operation, number, place] = job_.chain[i];
            if (operation != executor_store) {
                instructions += fmt::format("\n    xs[j] = executor_apply({}, xs[j], {});", operation, operand(2 + i));
                continue;
            }
            line("float s{}[{}];", i, tiling_.kept());
            instructions += fmt::format("\n    s{}[j] = xs[j];", i);
            if (!jobs_.regions[region_of(place)].is_read()) continue;
            if (const int size = staged_by(job_, tiling_);
                size > 0 && home_of(place.space).exchange == Home::Exchange::global) {
                const auto [to, then] = stage(place, std::exchange(staging, staging + in_fours(size)));
                stores += fmt::format("{}{} = s{}[j]; }}\n", each_item, to, i);
                publishing += then;
                continue;
            }
            stores += each_item +
                      store_in(home_of(place.space), offset_of(place, 0), fmt::format("s{}[j]", i),
                               tiling_.split_axis >= 0, tiling_.copies(), fmt::format("lane % {}", tiling_.copies())) +
                      " }\n";
        }
        line("{}{} }}\n{}}});\n{}{}}}", each_item, instructions, stores, publishing.empty() ? "" : "__syncthreads();\n",
             publishing);
    }

private:
    [[nodiscard]] const Home& home_of(int space) const { return schedule_.home_of(space); }

    /// In the place's own space.
    [[nodiscard]] std::string offset_of(const ExecutorPlace& place, int shift, int slope = 0) const {
        const std::string sum = sum_of(place.offset + shift, tiling_.digits, tiling_.layout_of(place).strides);
        const int stride = tiling_.split_axis < 0 ? 0 : place.stride[tiling_.split_axis] - slope;
        return stride == 0 ? sum : fmt::format("{} + {} * {}", sum, first_of(job_, tiling_, schedule_.blocks), stride);
    }

    [[nodiscard]] std::string weight_at(const ExecutorPlace& place) const {
        return fmt::format(fmt::runtime(place.space == EXECUTOR_WEIGHTS
                                            ? "__ldg(arguments.weights() + ({}))"
                                            : "executor_from_half(__ldg(arguments.half_weights() + ({})))"),
                           offset_of(place, 0));
    }

    /// The digits that a thread goes through in a fold.
    [[nodiscard]] Digits turns() const {
        Digits digits = tiling_.digits;
        std::erase_if(
            digits, [](const Digit& digit) { return digit.role == DigitRole::unit || digit.role == DigitRole::lane; });
        return digits;
    }

    [[nodiscard]] std::string held() const {
        return fmt::format("held{}[{}]", index_, sum_of(0, turns(), dense(turns())));
    }

    [[nodiscard]] std::string each_unit() const {
        const Digits units = tiling_.with(DigitRole::unit);
        return fmt::format("for_each_unit<{}, {}, {}>([&](unsigned unit, int lane) {{ {}",
                           tiling_.count(DigitRole::unit), tiling_.count(DigitRole::lane), tiling_.apart,
                           decoded("unit", units, dense(units)));
    }

    [[nodiscard]] std::string operand(std::size_t which) const {
        const ExecutorPlace place = operands_of(job_)[which];
        if (place.space <= Job::at_hand) return fmt::format("s{}[j]", Job::at_hand - place.space);
        if (place.space == EXECUTOR_NO_SPACE) return float_literal(job_.chain[which - 2].number);
        if (!is_weight(place)) {
            const auto& [exchange, window, local, global, is_lasting] = home_of(place.space);
            return fmt::format("local[{}]", offset_of(place, local - window.start, window.slope));
        }
        if (which == 1 && tiling_.held > 0) return held();
        const auto packed = schedule_.packed.find({index_, which});
        if (packed == schedule_.packed.end()) return weight_at(place);
        return fmt::format("local[{}]", sum_of(packed->second, tiling_.digits, tiling_.packed(place).strides));
    }

    /// For lanes that reach beyond the end of a fold's axis.
    [[nodiscard]] std::string guard_of(bool with_vector, const ExecutorPlace* place = nullptr) const {
        const Digits lanes = tiling_.with(DigitRole::lane);
        if (lanes.empty() || (place != nullptr && place->stride[lanes[0].axis] == 0)) return "";
        const int size = step_.size[lanes[0].axis];
        if (size % (lanes[0].size * lanes[0].weight) == 0) return "";
        std::vector<int> weights;
        for (const Digit& digit : tiling_.digits)
            weights.push_back(
                digit.axis == lanes[0].axis && (with_vector || digit.role != DigitRole::vector) ? digit.weight : 0);
        return fmt::format("if ({} < {}) ", sum_of(0, tiling_.digits, weights), size);
    }

    void fold() {
        const Digits tile = tiling_.with(DigitRole::tile);
        const int items = tiling_.count(DigitRole::tile);
        const auto folds = static_cast<int>(
            std::ranges::count_if(jobs_.all, [](const Job& each) { return each.step.b.space != EXECUTOR_NO_SPACE; }));
        const int most_unrolled =
            std::clamp(unrolled_terms / std::max(folds * folds, 1), std::max(tiling_.held, 16), 1024);
        std::string pooled;
        std::string loops;
        int terms = items * tiling_.count(DigitRole::vector);
        Digits outwards = tiling_.with(DigitRole::loop);
        std::ranges::reverse(outwards);
        for (const Digit& digit : outwards) {
            (step_.is_pooled != 0 && digit.axis < EXECUTOR_ITEM_AXES + 2 ? pooled : loops)
                .insert(0, fmt::format("UNROLL({2}) for (int {0} = 0; {0} < {1}; ++{0}) ", digit.name(), digit.size,
                                       std::clamp(most_unrolled / terms, 1, digit.size)));
            terms = std::min(terms * std::min(digit.size, most_unrolled), 2 * most_unrolled);
        }
        const std::string sum = fmt::format("sums[{}]", sum_of(0, tile, dense(tile)));
        const std::string a = operand(0);
        const std::string b = step_.b.space == EXECUTOR_NO_SPACE ? "1.0F" : operand(1);
        line("for (float& x : xs) x = -INFINITY;\n{}{{\nfloat sums[{}];", pooled, items);
        line("for (float& sum : sums) sum = executor_neutral({});", step_.fold);
        line("{}{}{}{}\n    {} = {};", loops, guard_of(false), loops_over(tiling_.with(DigitRole::vector)),
             loops_over(tile), sum,
             step_.fold == executor_add ? fmt::format("fmaf({}, {}, {})", a, b, sum)
                                        : fmt::format("executor_apply({}, {}, {} * {})", step_.fold, sum, a, b));
        line("fold_lanes<{}, {}, {}, {}>(sums, lane);", step_.fold, items, tiling_.count(DigitRole::lane),
             tiling_.apart);
        line("UNROLL() for (int j = 0; j < {}; ++j) xs[j] = {};\n}}", tiling_.kept(),
             step_.is_pooled != 0 ? "executor_apply(executor_maximum, xs[j], sums[j])" : "sums[j]");
    }

    /// Scattered writes to the device's memory are slow. Returns where an item's result goes in place of that, and
    /// the code that then publishes the block's share in order.
    [[nodiscard]] std::pair<std::string, std::string> stage(const ExecutorPlace& place, int start) const {
        Digits axes = axes_of(step_, tiling_.split_axis, tiling_.share);
        std::ranges::stable_sort(axes, std::greater{},
                                 [&](const Digit& digit) { return std::abs(place.stride[digit.axis]); });
        ExecutorPlace staged{};
        int alignment =
            std::gcd(std::gcd(4, place.offset),
                     place.stride[tiling_.split_axis] * std::gcd(tiling_.share, step_.size[tiling_.split_axis]));
        for (std::size_t i = 0; i < axes.size(); ++i) {
            staged.stride[axes[i].axis] = dense(axes)[i];
            const bool is_innermost = i + 1 == axes.size();
            const int stride = place.stride[axes[i].axis];
            alignment = std::gcd(alignment, is_innermost ? (stride == 1 ? axes[i].size : 1) : stride);
        }
        const int width = alignment == 4 ? 4 : 1;
        return {fmt::format("local[{}]", sum_of(start, tiling_.digits, tiling_.layout_of(staged).strides)),
                fmt::format("for_each<{}>(threadIdx.x, [&](unsigned i) {{ {}publish<{}>(exchanged + ({} + {} * {}), "
                            "local + {} + i * {}); }});\n",
                            staged_by(job_, tiling_) / width,
                            decoded(fmt::format("(i * {})", width), axes, dense(axes)), width,
                            sum_of(home_of(place.space).global + place.offset, axes,
                                   Tiling{.digits = axes}.layout_of(place).strides),
                            first_of(job_, tiling_, schedule_.blocks), place.stride[tiling_.split_axis], start, width)};
    }

    const Jobs& jobs_;
    const Schedule& schedule_;
    std::size_t index_;
    const Job& job_ = jobs_.all[index_];
    const ExecutorStep& step_ = job_.step;
    const Tiling& tiling_ = schedule_.tilings[index_];
};

}  // namespace

StepSource step_source(const Jobs& jobs, const Schedule& schedule, std::size_t job) {
    StepEmitter emitter{jobs, schedule, job};
    emitter.load();
    std::string loading = std::exchange(emitter.text, {});
    emitter.compute();
    return {std::move(loading), std::move(emitter.text)};
}

}  // namespace executor::network
