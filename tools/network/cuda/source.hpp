#pragma once

#include <bit>

#include "tools/network/cuda/schedule.hpp"

/// Pieces of a team's source. Threads: any.
namespace executor::network {

[[nodiscard]] inline std::string float_literal(float number) {
    return fmt::format("__uint_as_float({:#x})", std::bit_cast<unsigned>(number));
}

[[nodiscard]] inline std::string sum_of(int offset, const Digits& digits, const std::vector<int>& strides) {
    std::string text = fmt::to_string(offset);
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (strides[i] != 0) text += fmt::format(" + {} * {}", digits[i].name(), strides[i]);
    }
    return text;
}

/// Declares digits from a number in which each has this stride.
[[nodiscard]] inline std::string decoded(std::string_view number, const Digits& digits,
                                         const std::vector<int>& strides) {
    std::string text;
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (strides[i] != 0)
            text +=
                fmt::format("const int {} = {} / {}U % {}U; ", digits[i].name(), number, strides[i], digits[i].size);
    }
    return text;
}

[[nodiscard]] inline std::vector<int> dense(const Digits& digits) {
    std::vector<int> strides(digits.size());
    int stride = 1;
    for (std::size_t i = digits.size(); i-- > 0;) strides[i] = std::exchange(stride, stride * digits[i].size);
    return strides;
}

[[nodiscard]] inline std::string loops_over(const Digits& digits) {
    std::string text;
    for (const Digit& digit : digits)
        text += fmt::format("UNROLL() for (int {0} = 0; {0} < {1}; ++{0}) ", digit.name(), digit.size);
    return text;
}

/// Of its items; or of a block's share of them.
[[nodiscard]] inline Digits axes_of(const ExecutorStep& step, int split_axis = -1, int share = 0) {
    Digits axes;
    for (int axis = 0; axis < EXECUTOR_ITEM_AXES; ++axis) {
        if (const int size = axis == split_axis ? share : step.size[axis]; size > 1)
            axes.push_back({Digit::Role::unit, axis, size});
    }
    return axes;
}

/// `copies` threads have this number, and this one is `copy` of them.
[[nodiscard]] inline std::string store_in(const Home& home, const std::string& offset, const std::string& number,
                                          bool is_shared, int copies = 1, const std::string& copy = "0") {
    using Exchange = Home::Exchange;
    if (home.exchange == Exchange::none) return fmt::format("local[{} + {}] = {};", home.local, offset, number);
    if (home.exchange == Exchange::global)
        return fmt::format("publish(exchanged + ({} + {}), bits_of({}));", home.global, offset, number);
    if (!is_shared) return fmt::format("put(local + ({} + {}), bits_of({}));", home.local, offset, number);
    return fmt::format("put_in_all<{}>(local + ({} + {}), bits_of({}), {});", copies, home.local, offset, number, copy);
}

/// The first index of this block's share. The last block may repeat some of what another does.
[[nodiscard]] inline std::string first_of(const Job& job, const Tiling& tiling, int blocks) {
    const int size = job.step.size[tiling.split_axis];
    const std::string plain = fmt::format("int(blockIdx.x) * {}", tiling.share);
    return tiling.share * blocks == size ? plain : fmt::format("min({}, {})", plain, size - tiling.share);
}

class Source {
public:
    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
    }

    std::string text;
};

}  // namespace executor::network
