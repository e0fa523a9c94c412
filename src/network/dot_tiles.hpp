#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "src/network/steps.h"

namespace executor::network {

// NOLINTBEGIN(*-avoid-c-arrays): std::array drops a vector type's attributes

/// The last two axes of a step's items.
inline constexpr int row_axis = EXECUTOR_ITEM_AXES - 2;
inline constexpr int column_axis = EXECUTOR_ITEM_AXES - 1;
inline constexpr int last_axis = EXECUTOR_AXES - 1;

template <class Number, int Lanes>
struct VectorOf {
    // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
    typedef Number Type __attribute__((vector_size(sizeof(Number) * unsigned{Lanes})));
};

/// The dot products of a block in which `a` is the same for every column, as in a product of matrices or a convolution.
/// A tile of sums stays in registers. `Weight` is float, or the bits of a half. Threads: any. Realtime: safe.
template <int Lanes, class Weight>
class DotTiles {
public:
    /// `a` and `b` are those of the block's first item. The sums go to rows that are `width` apart.
    DotTiles(const ExecutorStep& step, const float* a, const Weight* b, float* sums, int width) noexcept
        : step_{step}, a_{a}, b_{b}, sums_{sums}, width_{width} {}

    /// For a `b` whose columns follow each other, and may be read up to the width.
    void run(int rows) const noexcept {
        constexpr int tall = Lanes == 8 ? 4 : 8;  // AVX2 has half the registers
        const int tiled = step_.b.stride[row_axis] == 0 ? rows / 4 * 4 : 0;
        int column = 0;
        for (; column + 2 * Lanes <= width_; column += 2 * Lanes) cover_rows<tall, 2>(tiled, column);
        if (column < width_) cover_rows<8, 1>(tiled, column);
        for (int row = tiled; row < rows; ++row) {
            for (column = 0; column + 8 * Lanes <= width_; column += 8 * Lanes) tile<1, 8>(row, column);
            for (; column + 2 * Lanes <= width_; column += 2 * Lanes) tile<1, 2>(row, column);
            if (column < width_) tile<1, 1>(row, column);
        }
    }

    /// For any `b`.
    void run_gathering(int rows, int columns) const noexcept {
        for (int column = 0; column < columns; column += Lanes) {
            const int lanes = std::min(Lanes, columns - column);
            int row = 0;
            for (; step_.b.stride[row_axis] == 0 && row + 8 <= rows; row += 8) tile<8, 1, true>(row, column, lanes);
            for (; row < rows; ++row) tile<1, 1, true>(row, column, lanes);
        }
    }

private:
    using Vector = VectorOf<float, Lanes>::Type;
    using Words = VectorOf<unsigned, Lanes>::Type;
    using Halves = VectorOf<short, Lanes>::Type;  // signed, so that widening takes the sign along

    template <int Rows, int Vectors>
    void cover_rows(int rows, int column) const noexcept {
        int row = 0;
        for (; row + Rows <= rows; row += Rows) tile<Rows, Vectors>(row, column);
        if (Rows > 4 && row < rows) tile<4, Vectors>(row, column);
    }

    static void load(Vector& vector, const float* from) noexcept { std::memcpy(&vector, from, sizeof vector); }

    /// As executor_from_half().
    static void load(Vector& vector, const unsigned short* from) noexcept {
        Halves halves;
        std::memcpy(&halves, from, sizeof halves);
        const Words word = __builtin_convertvector(halves, Words) << 13U & 0x8FFFE000U;
        std::memcpy(&vector, &word, sizeof vector);
        vector *= 0x1p112F;
    }

    template <int Rows, int Vectors, bool Gathers>
    void add_products(Vector (&sums)[unsigned{Rows}][unsigned{Vectors}], const float* a, const Weight* b,
                      int lanes) const noexcept {
        const std::ptrdiff_t a_row = step_.a.stride[row_axis];
        const std::ptrdiff_t a_next = step_.a.stride[last_axis];
        const std::ptrdiff_t b_next = step_.b.stride[last_axis];
        for (int left = step_.size[last_axis]; left > 0; --left, a += a_next, b += b_next) {
            Vector weights[unsigned{Vectors}];
            if constexpr (Gathers) {
                Weight gathered[unsigned{Lanes}];
                for (int lane = 0; lane < Lanes; ++lane)
                    gathered[lane] = b[std::min(lane, lanes - 1) * step_.b.stride[column_axis]];
                load(weights[0], gathered);
            } else {
#pragma GCC unroll 8
                for (int i = 0; i < Vectors; ++i) load(weights[i], b + i * Lanes);
            }
#pragma GCC unroll 8
            for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
                for (int i = 0; i < Vectors; ++i) sums[row][i] += a[row * a_row] * weights[i];
            }
        }
    }

    template <int Rows, int Vectors, bool Gathers = false>
    void tile(int row, int column, int lanes = Lanes) const noexcept {
        const int* const size = step_.size;
        const int* const in_a = step_.a.stride;
        const int* const in_b = step_.b.stride;
        const float* const a = a_ + row * in_a[row_axis];
        const Weight* const b = b_ + row * in_b[row_axis] + column * in_b[column_axis];
        Vector sums[unsigned{Rows}][unsigned{Vectors}] = {};
        for (int i = 0; i < (step_.is_pooled != 0 ? 1 : size[6]); ++i) {
            for (int j = 0; j < (step_.is_pooled != 0 ? 1 : size[7]); ++j) {
                for (int k = 0; k < size[8]; ++k) {
                    add_products<Rows, Vectors, Gathers>(sums, a + (i * in_a[6] + j * in_a[7] + k * in_a[8]),
                                                         b + (i * in_b[6] + j * in_b[7] + k * in_b[8]), lanes);
                }
            }
        }
#pragma GCC unroll 8
        for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
            for (int j = 0; j < Vectors; ++j) {
                const Vector sum = sums[i][j];
                std::memcpy(sums_ + (row + i) * width_ + column + j * Lanes, &sum, sizeof sum);
            }
        }
    }

    const ExecutorStep& step_;
    const float* a_;
    const Weight* b_;
    float* sums_;
    int width_;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace executor::network
