#include "tools/network/cuda/tiling.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <numeric>
#include <utility>

namespace executor::network {
namespace {

using Role = Digit::Role;

constexpr int warp = 32;
constexpr int banks = 32;
constexpr int schedulers = 4;
constexpr int shared_latency = 30;

constexpr int parts_of(int count, int part) { return (count + part - 1) / part; }

/// What a thread's accesses to one operand cost, for each turn of the loops.
struct Traffic {
    int instructions = 0;
    int wavefronts = 0;  ///< cycles of the shared memory, for a warp
};

/// The widest access that takes neighbours along one digit, and is aligned whatever the others are.
int width_of(const Tiling& tiling, const Layout& layout, int offset) {
    int width = 1;
    int alignment = std::gcd(offset, 4);
    for (std::size_t i = 0; i < tiling.digits.size(); ++i) {
        const Digit& digit = tiling.digits[i];
        if (layout.strides[i] == 1 && (digit.role == Role::vector || digit.role == Role::tile)) {
            width = digit.size;
        } else {
            alignment = std::gcd(alignment, layout.strides[i]);
        }
    }
    return std::gcd(width, alignment);
}

int wavefronts_of(const Tiling& tiling, const Layout& layout, int width) {
    const int lanes = tiling.count(Role::lane);
    std::array<int, warp> addresses{};
    for (int thread = 0; int& address : addresses) {
        int unit = tiling.apart == 1 ? thread / lanes : thread % tiling.apart;
        for (std::size_t i = tiling.digits.size(); i-- > 0;) {
            const Digit& digit = tiling.digits[i];
            if (digit.role == Role::lane) address += thread / tiling.apart % lanes * layout.strides[i];
            if (digit.role == Role::unit)
                address += std::exchange(unit, unit / digit.size) % digit.size * layout.strides[i];
        }
        ++thread;
    }
    // A wide access serves a part of the warp at a time: twice as much if threads read the same in pairs.
    const bool has_pairs = addresses[0] == addresses[1] || addresses[0] == addresses[2];
    const int served = std::min(warp, warp / width * (has_pairs ? 2 : 1));
    int wavefronts = 0;
    for (auto* first = addresses.begin(); first != addresses.end(); first += served) {
        std::sort(first, first + served);
        std::array<int, banks> in_bank{};
        std::for_each(first, std::unique(first, first + served),
                      [&](int address) { ++in_bank.at(static_cast<unsigned>(address) % banks); });
        wavefronts += std::ranges::max(in_bank);
    }
    return wavefronts;
}

Traffic traffic_of(const Tiling& tiling, const ExecutorPlace& place) {
    if (place.space == EXECUTOR_NO_SPACE) return {};
    const Layout layout = is_weight(place) ? tiling.packed(place) : tiling.layout_of(place);
    int numbers = 1;
    for (std::size_t i = 0; i < tiling.digits.size(); ++i) {
        const Digit& digit = tiling.digits[i];
        if (layout.strides[i] != 0 && (digit.role == Role::vector || digit.role == Role::tile)) numbers *= digit.size;
    }
    const int by_block = tiling.split_axis < 0 ? 0 : tiling.share * place.stride[tiling.split_axis];
    const int width = width_of(tiling, layout, is_weight(place) ? 0 : std::gcd(place.offset, by_block));
    return {numbers / width, numbers / width * wavefronts_of(tiling, layout, width)};
}

/// A unit's cycles follow from whichever is scarcest: the schedulers, the shared memory, or independent work.
std::int64_t cycles_of(const Tiling& tiling, const ExecutorStep& step, std::span<const ExecutorInstruction> chain,
                       std::int64_t to_beat) {
    const int lanes = tiling.count(Role::lane);
    const int items = tiling.count(Role::tile);
    const std::int64_t warps = parts_of(tiling.count(Role::unit) * lanes, warp);
    const std::int64_t rounds = parts_of(static_cast<int>(warps), team_threads / warp);
    const std::int64_t turns = step.a.space == EXECUTOR_NO_SPACE ? 0 : tiling.count(Role::loop);
    const std::int64_t vector = tiling.count(Role::vector);
    const std::int64_t on_scheduler = parts_of(static_cast<int>(warps), schedulers);
    const std::int64_t lane_folds = std::int64_t{std::countr_zero(static_cast<unsigned>(lanes))} *
                                    (step.is_pooled != 0 ? step.size[6] * step.size[7] : 1);
    const std::int64_t shuffles = items - tiling.kept() + lane_folds * tiling.kept();
    std::int64_t instructions = 20 + turns * items * vector + 4 * shuffles;
    std::int64_t wavefronts = shuffles;
    std::int64_t latency = 2 * shared_latency + turns * vector * 4 + lane_folds * shared_latency;
    if (std::max(instructions * on_scheduler, latency * rounds) > to_beat) return INT_MAX;
    for (const ExecutorPlace* term : {&step.a, &step.b}) {
        const Traffic traffic = term == &step.b && tiling.held > 0 ? Traffic{} : traffic_of(tiling, *term);
        instructions += turns * traffic.instructions;
        wavefronts += turns * traffic.wavefronts;
        latency += turns * traffic.instructions * shared_latency / 16;
    }
    for (const ExecutorInstruction& instruction : chain) {
        const int operation = instruction.operation;
        const bool is_slow = operation >= executor_square_root
                                 ? operation != executor_store
                                 : operation >= executor_divide && operation <= executor_remainder;
        const Traffic traffic = traffic_of(tiling, instruction.place);
        instructions += tiling.kept() * (is_slow ? 14 : 1) + parts_of(traffic.instructions * tiling.kept(), items);
        wavefronts += parts_of(traffic.wavefronts * tiling.kept(), items);
        latency += is_slow ? 40 + 10 * tiling.kept() : 4;
    }
    const std::array bounds{instructions * on_scheduler, wavefronts * warps, latency * rounds};
    const std::int64_t longest = std::ranges::max(bounds);
    // Registers are worth something to other steps too.
    return longest + tiling.held + (std::accumulate(bounds.begin(), bounds.end(), std::int64_t{}) - longest) / 3;
}

using Sizes = std::array<int, EXECUTOR_AXES>;

/// On one or two of the items' axes.
std::vector<Sizes> tiles_of(const Sizes& extents) {
    Sizes single;
    single.fill(1);
    std::vector tiles{single};
    for (std::size_t axis = 0; axis < EXECUTOR_ITEM_AXES; ++axis) {
        for (Sizes tile : std::vector{tiles}) {
            if (std::ranges::count(tile, 1) < EXECUTOR_AXES - 1) continue;
            const int others = std::ranges::max(tile);
            for (const int size : {2, 3, 4, 6, 8, 12, 16}) {
                tile.at(axis) = size;
                if (extents.at(axis) % size == 0 && others * size <= 32) tiles.push_back(tile);
            }
        }
    }
    return tiles;
}

struct Lanes {
    int axis = EXECUTOR_AXES - 1;
    int count = 1;
    int vector = 1;
    bool are_apart = false;
};

std::vector<Lanes> lanes_for(const ExecutorStep& step) {
    std::vector<Lanes> all{{}};
    for (int axis = EXECUTOR_ITEM_AXES + (step.is_pooled != 0 ? 2 : 0); axis < EXECUTOR_AXES; ++axis) {
        for (const int vector : {1, 2, 4}) {
            for (int count = 1; count <= warp && count * vector < 2 * step.size[axis]; count *= 2) {
                if (step.size[axis] % vector != 0 || count * vector == 1) continue;
                all.push_back({axis, count, vector, false});
                if (count > 1 && count < warp) all.push_back({axis, count, vector, true});
            }
        }
    }
    return all;
}

Digits digits_of(const Sizes& extents, const Sizes& tile, const Lanes& lanes) {
    Digits digits;
    const auto along = [](const Sizes& sizes, int axis) { return sizes.at(static_cast<std::size_t>(axis)); };
    for (int axis = EXECUTOR_ITEM_AXES; axis < EXECUTOR_AXES; ++axis) {
        const int weight = axis == lanes.axis ? lanes.count * lanes.vector : 1;
        digits.push_back({Role::loop, axis, parts_of(along(extents, axis), weight), weight});
    }
    for (int axis = 0; axis < EXECUTOR_ITEM_AXES; ++axis) digits.push_back({Role::tile, axis, along(tile, axis)});
    const Digit lane{Role::lane, lanes.axis, lanes.count, lanes.vector};
    if (lanes.are_apart) digits.push_back(lane);
    for (int axis = 0; axis < EXECUTOR_ITEM_AXES; ++axis)
        digits.push_back({Role::unit, axis, along(extents, axis) / along(tile, axis), along(tile, axis)});
    if (!lanes.are_apart) digits.push_back(lane);
    digits.push_back({Role::vector, lanes.axis, lanes.vector});
    std::erase_if(digits, [](const Digit& digit) { return digit.size == 1; });
    return digits;
}

}  // namespace

std::string Digit::name() const {
    constexpr std::array names{"f", "t", "u", "lane", "v"};
    return names.at(static_cast<std::size_t>(role)) + (role < Role::lane ? std::to_string(axis) : "");
}

Digits Tiling::with(Role role) const {
    Digits chosen = digits;
    std::erase_if(chosen, [&](const Digit& digit) { return digit.role != role; });
    return chosen;
}

int Tiling::count(Role role) const {
    int product = 1;
    for (const Digit& digit : digits) product *= digit.role == role ? digit.size : 1;
    return product;
}

int Tiling::kept() const { return count(Role::tile) / std::gcd(count(Role::tile), count(Role::lane)); }
int Tiling::copies() const { return count(Role::lane) / std::gcd(count(Role::tile), count(Role::lane)); }

Layout Tiling::layout_of(const ExecutorPlace& place) const {
    Layout layout;
    layout.strides.reserve(digits.size());
    for (const Digit& digit : digits) layout.strides.push_back(digit.weight * place.stride[digit.axis]);
    return layout;
}

Layout Tiling::packed(const ExecutorPlace& place) const {
    Layout layout{std::vector<int>(digits.size())};
    const auto add = [&](std::size_t i) {
        if (place.stride[digits[i].axis] != 0 && layout.strides[i] == 0)
            layout.strides[i] = std::exchange(layout.size, layout.size * digits[i].size);
    };
    for (std::size_t i = digits.size(); i-- > 0 && layout.size == 1;) {
        if (digits[i].role == Role::vector || digits[i].role == Role::tile) add(i);
    }
    for (std::size_t i = digits.size(); i-- > 0;) add(i);
    return layout;
}

Tiling tile(const ExecutorStep& step, std::span<const ExecutorInstruction> chain, int split_axis, int blocks,
            bool holds) {
    Sizes extents{};
    std::ranges::copy(step.size, extents.begin());
    Tiling tried{split_axis};
    if (split_axis >= 0)
        extents.at(static_cast<std::size_t>(split_axis)) = tried.share = parts_of(step.size[split_axis], blocks);
    Tiling best{.cycles = INT_MAX};
    const std::vector<Sizes> tiles = tiles_of(extents);
    for (const Lanes& lanes : lanes_for(step)) {
        for (const Sizes& sizes : tiles) {
            tried.digits = digits_of(extents, sizes, lanes);
            tried.apart = lanes.are_apart ? warp / lanes.count : 1;
            if (holds) {
                // Each thread then has one unit, and its fold is unrolled.
                tried.held = tried.count(Role::loop) * tried.count(Role::vector) * tried.count(Role::tile);
                if (tried.count(Role::unit) * lanes.count > team_threads || tried.held > most_held / 2) continue;
            }
            tried.cycles =
                static_cast<int>(std::min<std::int64_t>(cycles_of(tried, step, chain, best.cycles), INT_MAX));
            if (tried.cycles < best.cycles) best = tried;
        }
    }
    return best;
}

}  // namespace executor::network
