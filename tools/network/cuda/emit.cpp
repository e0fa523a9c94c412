#include "tools/network/cuda/emit.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace executor::network {
namespace {

using DigitRole = Digit::Role;

/// Code that runs once is only as fast as it is fetched. So the folds' loops are unrolled up to this many terms, over
/// the square of their number.
constexpr int unrolled_terms = 32768;

std::string float_literal(float number) {
    return fmt::format("__uint_as_float({:#x})", std::bit_cast<unsigned>(number));
}

std::string sum_of(int offset, const Digits& digits, const std::vector<int>& strides) {
    std::string text = fmt::to_string(offset);
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (strides[i] != 0) text += fmt::format(" + {} * {}", digits[i].name(), strides[i]);
    }
    return text;
}

/// Declares digits from a number in which each has this stride.
std::string decoded(std::string_view number, const Digits& digits, const std::vector<int>& strides) {
    std::string text;
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (strides[i] != 0)
            text +=
                fmt::format("const int {} = {} / {}U % {}U; ", digits[i].name(), number, strides[i], digits[i].size);
    }
    return text;
}

std::vector<int> dense(const Digits& digits) {
    std::vector<int> strides(digits.size());
    int stride = 1;
    for (std::size_t i = digits.size(); i-- > 0;) strides[i] = std::exchange(stride, stride * digits[i].size);
    return strides;
}

std::string loops_over(const Digits& digits) {
    std::string text;
    for (const Digit& digit : digits)
        text += fmt::format("UNROLL() for (int {0} = 0; {0} < {1}; ++{0}) ", digit.name(), digit.size);
    return text;
}

/// Of its items; or of a block's share of them.
Digits axes_of(const ExecutorStep& step, int split_axis = -1, int share = 0) {
    Digits axes;
    for (int axis = 0; axis < EXECUTOR_ITEM_AXES; ++axis) {
        if (const int size = axis == split_axis ? share : step.size[axis]; size > 1)
            axes.push_back({DigitRole::unit, axis, size});
    }
    return axes;
}

class Emitter {
public:
    Emitter(const Jobs& jobs, const Schedule& schedule) : jobs_{jobs}, schedule_{schedule} {}

    std::string text() {
        line("constexpr int blocks = {}, threads = {}, exchanged_numbers = {};  // about {} cycles", schedule_.blocks,
             team_threads, schedule_.exchanged_size + 4, schedule_.cycles);
        line("#include \"tools/network/cuda/team.h\"\nusing namespace executor::team;\n\nstruct Network {{");
        const Home& state = schedule_.homes[jobs_.state];
        line("static constexpr int state_size = {}, state_port = {}, local_state = {}, exchanged_state = {};",
             jobs_.regions[jobs_.state].size, jobs_.state_port, state.local, state.global);
        for (std::size_t job = 0; job < jobs_.all.size(); ++job) {
            if (schedule_.tilings[job].held > 0) line("float held{}[{}];", job, schedule_.tilings[job].held);
        }
        function("load(const Arguments& arguments)", &Emitter::load);
        function("make_blank()", &Emitter::make_blank);
        function("work_ahead(const Arguments& arguments)", &Emitter::work_ahead);
        function("announce(const Arguments& arguments)", &Emitter::announce);
        function("work(const Arguments& arguments)", &Emitter::work);
        function("deliver(const Arguments& arguments)", &Emitter::deliver);
        function("keep_state(float* kept)", &Emitter::keep_state);
        line(
            "}};\n\nextern \"C\" {{\n__device__ executor::gpu::detail::TeamShape executor_shape{{blocks, threads, "
            "{}}};",
            static_cast<std::size_t>(schedule_.local_size) * sizeof(float));
        line("__global__ void {}__launch_bounds__(threads, 1) executor_team(const __grid_constant__ TeamCall call) {{",
             schedule_.is_cluster ? "__cluster_dims__(blocks) " : "");
        line("serve<Network>(call);\n}}\n}}");
        return text_;
    }

private:
    using Exchange = Home::Exchange;

    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
    }

    void function(const char* head, void (Emitter::*body)()) {
        line("\n__device__ __forceinline__ void {} {{", head);
        (this->*body)();
        line("}}");
    }

    [[nodiscard]] const Home& home_of(int space) const { return schedule_.homes[region_of({space, 0, {}})]; }

    /// The first index of this block's share. The last block may repeat some of what another does.
    [[nodiscard]] std::string first_of(std::size_t job) const {
        const Tiling& tiling = schedule_.tilings[job];
        const int size = jobs_.all[job].step.size[tiling.split_axis];
        const std::string plain = fmt::format("int(blockIdx.x) * {}", tiling.share);
        return tiling.share * schedule_.blocks == size ? plain : fmt::format("min({}, {})", plain, size - tiling.share);
    }

    /// In the place's own space.
    [[nodiscard]] std::string offset_of(std::size_t job, const ExecutorPlace& place, int shift, int slope = 0) const {
        const Tiling& tiling = schedule_.tilings[job];
        const std::string sum = sum_of(place.offset + shift, tiling.digits, tiling.layout_of(place).strides);
        const int stride = tiling.split_axis < 0 ? 0 : place.stride[tiling.split_axis] - slope;
        return stride == 0 ? sum : fmt::format("{} + {} * {}", sum, first_of(job), stride);
    }

    [[nodiscard]] std::string weight_at(std::size_t job, const ExecutorPlace& place) const {
        return fmt::format(fmt::runtime(place.space == EXECUTOR_WEIGHTS
                                            ? "__ldg(arguments.weights() + ({}))"
                                            : "executor_from_half(__ldg(arguments.half_weights() + ({})))"),
                           offset_of(job, place, 0));
    }

    /// The digits that a thread goes through in a fold.
    [[nodiscard]] Digits turns_of(std::size_t job) const {
        Digits digits = schedule_.tilings[job].digits;
        std::erase_if(
            digits, [](const Digit& digit) { return digit.role == DigitRole::unit || digit.role == DigitRole::lane; });
        return digits;
    }

    [[nodiscard]] std::string held_by(std::size_t job) const {
        return fmt::format("held{}[{}]", job, sum_of(0, turns_of(job), dense(turns_of(job))));
    }

    [[nodiscard]] std::string each_unit(std::size_t job) const {
        const Tiling& tiling = schedule_.tilings[job];
        const Digits units = tiling.with(DigitRole::unit);
        return fmt::format("for_each_unit<{}, {}, {}>([&](unsigned unit, int lane) {{ {}",
                           tiling.count(DigitRole::unit), tiling.count(DigitRole::lane), tiling.apart,
                           decoded("unit", units, dense(units)));
    }

    [[nodiscard]] std::string operand(std::size_t job, std::size_t index) const {
        const ExecutorPlace place = operands_of(jobs_.all[job])[index];
        if (place.space <= Job::at_hand) return fmt::format("s{}[j]", Job::at_hand - place.space);
        if (place.space == EXECUTOR_NO_SPACE) return float_literal(jobs_.all[job].chain[index - 2].number);
        if (!is_weight(place)) {
            const auto& [exchange, window, local, global, is_lasting] = home_of(place.space);
            return fmt::format("local[{}]", offset_of(job, place, local - window.start, window.slope));
        }
        if (index == 1 && schedule_.tilings[job].held > 0) return held_by(job);
        const auto packed = schedule_.packed.find({job, index});
        if (packed == schedule_.packed.end()) return weight_at(job, place);
        const Tiling& tiling = schedule_.tilings[job];
        return fmt::format("local[{}]", sum_of(packed->second, tiling.digits, tiling.packed(place).strides));
    }

    /// `copies` threads have this number, and this one is `copy` of them.
    [[nodiscard]] std::string store(int space, const std::string& offset, const std::string& number, bool is_shared,
                                    int copies = 1, const std::string& copy = "0") const {
        const Home& home = home_of(space);
        if (home.exchange == Exchange::none) return fmt::format("local[{} + {}] = {};", home.local, offset, number);
        if (home.exchange == Exchange::global)
            return fmt::format("publish(exchanged + ({} + {}), bits_of({}));", home.global, offset, number);
        if (!is_shared) return fmt::format("put(local + ({} + {}), bits_of({}));", home.local, offset, number);
        return fmt::format("put_in_all<{}>(local + ({} + {}), bits_of({}), {});", copies, home.local, offset, number,
                           copy);
    }

    /// For lanes that reach beyond the end of a fold's axis.
    [[nodiscard]] std::string guard_of(std::size_t job, bool with_vector, const ExecutorPlace* place = nullptr) const {
        const Tiling& tiling = schedule_.tilings[job];
        const Digits lanes = tiling.with(DigitRole::lane);
        if (lanes.empty() || (place != nullptr && place->stride[lanes[0].axis] == 0)) return "";
        const int size = jobs_.all[job].step.size[lanes[0].axis];
        if (size % (lanes[0].size * lanes[0].weight) == 0) return "";
        std::vector<int> weights;
        for (const Digit& digit : tiling.digits)
            weights.push_back(
                digit.axis == lanes[0].axis && (with_vector || digit.role != DigitRole::vector) ? digit.weight : 0);
        return fmt::format("if ({} < {}) ", sum_of(0, tiling.digits, weights), size);
    }

    void load() {
        for (std::size_t job = 0; job < jobs_.all.size(); ++job) {
            if (schedule_.tilings[job].held == 0) continue;
            line("{}{}{}{} = {}; }});", each_unit(job), loops_over(turns_of(job)), guard_of(job, false), held_by(job),
                 weight_at(job, jobs_.all[job].step.b));
        }
        for (const auto& [key, start] : schedule_.packed) {
            const Tiling& tiling = schedule_.tilings[key.first];
            const ExecutorPlace place = operands_of(jobs_.all[key.first])[key.second];
            const Layout layout = tiling.packed(place);
            line("for_each<{}>(threadIdx.x, [&](unsigned i) {{ {}{}local[{} + i] = {}; }});", layout.size,
                 decoded("i", tiling.digits, layout.strides), guard_of(key.first, true, &place), start,
                 weight_at(key.first, place));
        }
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            const Home& home = schedule_.homes[i];
            const std::string fill = float_literal(jobs_.regions[i].fill.value_or(0));
            if (home.is_lasting && i != jobs_.state)
                line("for_each<{}>(threadIdx.x, [&](int i) {{ put(local + {} + i, bits_of({})); }});",
                     home.window.length, home.local, fill);
            if (home.exchange == Exchange::global && jobs_.regions[i].fill)
                line("for_each_in_team<{}>([&](int i) {{ publish(exchanged + {} + i, bits_of({})); }});",
                     jobs_.regions[i].size, home.global, fill);
        }
    }

    void make_blank() {
        for (const Job& job : jobs_.all) {
            const Digits axes = axes_of(job.step);
            for (const ExecutorPlace& place : job.writes(jobs_.regions)) {
                const Home& home = home_of(place.space);
                if (home.exchange == Exchange::none) continue;
                const bool is_global = home.exchange == Exchange::global;
                line("for_each{}<{}>({}[&](unsigned i) {{ {}{} + ({}), blank); }});", is_global ? "_in_team" : "",
                     job.step.items, is_global ? "" : "threadIdx.x, ", decoded("i", axes, dense(axes)),
                     is_global ? "publish(exchanged" : "put(local",
                     sum_of(place.offset + (is_global ? home.global : home.local), axes,
                            Tiling{.digits = axes}.layout_of(place).strides));
            }
        }
    }

    void fold(std::size_t job) {
        const ExecutorStep& step = jobs_.all[job].step;
        const Tiling& tiling = schedule_.tilings[job];
        const Digits tile = tiling.with(DigitRole::tile);
        const int items = tiling.count(DigitRole::tile);
        const auto folds = static_cast<int>(
            std::ranges::count_if(jobs_.all, [](const Job& each) { return each.step.b.space != EXECUTOR_NO_SPACE; }));
        const int most_unrolled =
            std::clamp(unrolled_terms / std::max(folds * folds, 1), std::max(tiling.held, 16), 1024);
        std::string pooled;
        std::string loops;
        int terms = items * tiling.count(DigitRole::vector);
        const Digits turns = tiling.with(DigitRole::loop);
        for (auto digit = turns.rbegin(); digit != turns.rend(); ++digit) {
            (step.is_pooled != 0 && digit->axis < EXECUTOR_ITEM_AXES + 2 ? pooled : loops)
                .insert(0, fmt::format("UNROLL({2}) for (int {0} = 0; {0} < {1}; ++{0}) ", digit->name(), digit->size,
                                       std::clamp(most_unrolled / terms, 1, digit->size)));
            terms = std::min(terms * std::min(digit->size, most_unrolled), 2 * most_unrolled);
        }
        const std::string sum = fmt::format("sums[{}]", sum_of(0, tile, dense(tile)));
        const std::string a = operand(job, 0);
        const std::string b = step.b.space == EXECUTOR_NO_SPACE ? "1.0F" : operand(job, 1);
        line("for (float& x : xs) x = -INFINITY;\n{}{{\nfloat sums[{}];", pooled, items);
        line("for (float& sum : sums) sum = executor_neutral({});", step.fold);
        line("{}{}{}{}\n    {} = {};", loops, guard_of(job, false), loops_over(tiling.with(DigitRole::vector)),
             loops_over(tile), sum,
             step.fold == executor_add ? fmt::format("fmaf({}, {}, {})", a, b, sum)
                                       : fmt::format("executor_apply({}, {}, {} * {})", step.fold, sum, a, b));
        line("fold_lanes<{}, {}, {}, {}>(sums, lane);", step.fold, items, tiling.count(DigitRole::lane), tiling.apart);
        line("UNROLL() for (int j = 0; j < {}; ++j) xs[j] = {};\n}}", tiling.kept(),
             step.is_pooled != 0 ? "executor_apply(executor_maximum, xs[j], sums[j])" : "sums[j]");
    }

    /// Scattered writes to the device's memory are slow. Returns where an item's result goes in place of that, and
    /// the code that then publishes the block's share in order.
    [[nodiscard]] std::pair<std::string, std::string> stage(std::size_t job, const ExecutorPlace& place,
                                                            int start) const {
        const Tiling& tiling = schedule_.tilings[job];
        const ExecutorStep& step = jobs_.all[job].step;
        Digits axes = axes_of(step, tiling.split_axis, tiling.share);
        std::ranges::stable_sort(axes, std::greater{},
                                 [&](const Digit& digit) { return std::abs(place.stride[digit.axis]); });
        ExecutorPlace staged{};
        int alignment = std::gcd(std::gcd(4, place.offset), place.stride[tiling.split_axis] *
                                                                std::gcd(tiling.share, step.size[tiling.split_axis]));
        for (std::size_t i = 0; i < axes.size(); ++i) {
            staged.stride[axes[i].axis] = dense(axes)[i];
            const bool is_innermost = i + 1 == axes.size();
            const int stride = place.stride[axes[i].axis];
            alignment = std::gcd(alignment, is_innermost ? (stride == 1 ? axes[i].size : 1) : stride);
        }
        const int width = alignment == 4 ? 4 : 1;
        return {fmt::format("local[{}]", sum_of(start, tiling.digits, tiling.layout_of(staged).strides)),
                fmt::format("for_each<{}>(threadIdx.x, [&](unsigned i) {{ {}publish<{}>(exchanged + ({} + {} * {}), "
                            "local + {} + i * {}); }});\n",
                            staged_by(jobs_.all[job], tiling) / width,
                            decoded(fmt::format("(i * {})", width), axes, dense(axes)), width,
                            sum_of(home_of(place.space).global + place.offset, axes,
                                   Tiling{.digits = axes}.layout_of(place).strides),
                            first_of(job), place.stride[tiling.split_axis], start, width)};
    }

    /// The stores come last, so that the compiler may put the loads of all items first.
    void compute(std::size_t job) {
        const auto& [kind, step, chain, transfers] = jobs_.all[job];
        const Tiling& tiling = schedule_.tilings[job];
        const Digits tile = tiling.with(DigitRole::tile);
        if (const int size = tiling.split_axis < 0 ? 0 : step.size[tiling.split_axis];
            size > 0 && tiling.share * (schedule_.blocks - 1) >= size)
            line("if (blockIdx.x * {} < {})", tiling.share, size);
        line("{{\n{}\nfloat xs[{}] = {{}};", each_unit(job), tiling.kept());
        if (step.a.space != EXECUTOR_NO_SPACE) fold(job);
        const std::string each_item = fmt::format(
            "UNROLL() for (int j = 0; j < {}; ++j) {{ {}", tiling.kept(),
            decoded(fmt::format("(lane / {}U * {} + j)", tiling.copies(), tiling.kept()), tile, dense(tile)));
        std::string instructions;
        std::string stores;
        std::string publishing;
        int staging = schedule_.staging;
        for (std::size_t i = 0; i < chain.size(); ++i) {
            const auto& [operation, number, place] = chain[i];
            if (operation != executor_store) {
                instructions +=
                    fmt::format("\n    xs[j] = executor_apply({}, xs[j], {});", operation, operand(job, 2 + i));
                continue;
            }
            line("float s{}[{}];", i, tiling.kept());
            instructions += fmt::format("\n    s{}[j] = xs[j];", i);
            if (!jobs_.regions[region_of(place)].is_read()) continue;
            if (const int size = staged_by(jobs_.all[job], tiling);
                size > 0 && home_of(place.space).exchange == Exchange::global) {
                const auto [to, then] = stage(job, place, std::exchange(staging, staging + in_fours(size)));
                stores += fmt::format("{}{} = s{}[j]; }}\n", each_item, to, i);
                publishing += then;
                continue;
            }
            stores += each_item +
                      store(place.space, offset_of(job, place, 0), fmt::format("s{}[j]", i), tiling.split_axis >= 0,
                            tiling.copies(), fmt::format("lane % {}", tiling.copies())) +
                      " }\n";
        }
        line("{}{} }}\n{}}});\n{}{}}}", each_item, instructions, stores, publishing.empty() ? "" : "__syncthreads();\n",
             publishing);
    }

    void fetch(const Job& job) {
        const Transfer& input = job.transfers[0];
        line("Fetched<{}, blocks * threads>{{told_address(local + {}), {}, int(blockIdx.x * threads + threadIdx.x)}}",
             input.size, home_of(input.space).local + input.offset, input.binding.offset);
        if (job.writes(jobs_.regions).empty()) return line(";");
        line("    .use([&](int i, float x) {{ {} }});", store(job.chain[1].place.space, "i", "x", true));
    }

    void gather_after(std::size_t job) {
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            const auto& [exchange, window, local, global, is_lasting] = schedule_.homes[i];
            if (exchange == Exchange::none || jobs_.regions[i].last_write != static_cast<int>(job)) continue;
            if (exchange == Exchange::cluster) {
                line("await<{}>(local + {});", window.length, local);
            } else {
                line("gather<{}, {}>(local + {}, exchanged + ({} + {} * {}));", window.length,
                     window.is_aligned ? 4 : 1, local, global + window.start, window.slope,
                     window.slope == 0 ? "0" : first_of(window.job));
            }
        }
    }

    void run(std::size_t first, std::size_t end) {
        for (std::size_t job = first; job < end; ++job) {
            line("\n// job {}, of {}: about {} cycles", job, fmt::join(jobs_.all[job].step.size, " "),
                 schedule_.tilings[job].cycles);
            if (jobs_.all[job].kind == Job::Kind::step) compute(job);
            if (jobs_.all[job].kind == Job::Kind::fetch) fetch(jobs_.all[job]);
            if (job == schedule_.last_shared) line("if (blockIdx.x != 0) return;");
            gather_after(job);
            line("__syncthreads();");
        }
    }

    void work_ahead() { run(0, jobs_.announcement); }
    void work() { run(jobs_.announcement, jobs_.all.size() - 1); }

    void announce() {
        const Job& job = jobs_.all[jobs_.announcement];
        if (job.writes(jobs_.regions).empty()) return;
        for (std::size_t i = 0; const Transfer& input : job.transfers)
            line("const Fetched<{}> input{}{{arguments.port({}), {}}};", input.size, i++, input.binding.port,
                 input.binding.offset);
        std::vector<bool> is_used(static_cast<std::size_t>(job.step.items));
        const auto at = [&](const Transfer& input, int size) {
            std::fill_n(is_used.begin() + input.offset, size, true);
            return store(input.space, fmt::format("{} + i", input.offset), "x", true);
        };
        for (std::size_t i = 0; const Transfer& input : job.transfers)
            line("input{}.use([&](int i, float x) {{ {} }});", i++, at(input, input.size));
        for (const Job& fetch : jobs_.all) {
            if (fetch.kind != Job::Kind::fetch) continue;
            line("tell_address(arguments.port({}), [&](int i, float x) {{ {} }});", fetch.transfers[0].binding.port,
                 at(fetch.transfers[0], 2));
        }
        // What lies between the inputs is awaited too.
        for (std::size_t i = 0; i < is_used.size(); ++i) {
            if (!is_used[i])
                line("if (threadIdx.x == threads - 1) {}",
                     store(job.chain[0].place.space, fmt::to_string(i), "0.0F", true));
        }
    }

    void deliver() {
        for (const Transfer& output : jobs_.all.back().transfers) {
            line("for_each<{}>(threadIdx.x, [&, to = arguments.port({}) + {}](int i) {{ to[i] = local[{} + i]; }});",
                 output.size, output.binding.port, output.binding.offset, home_of(output.space).local);
        }
    }

    void keep_state() {
        for (const Transfer& output : jobs_.all.back().transfers) {
            if (!output.binding.is_state) continue;
            line("for_each<{}>(threadIdx.x, [&](int i) {{ kept[{} + i] = local[{} + i]; }});", output.size,
                 output.binding.offset, home_of(output.space).local);
        }
    }

    const Jobs& jobs_;
    const Schedule& schedule_;
    std::string text_;
};

}  // namespace

std::string team_source(const Jobs& jobs, const Schedule& schedule) { return Emitter{jobs, schedule}.text(); }

}  // namespace executor::network
