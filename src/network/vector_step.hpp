#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "src/network/dot_tiles.hpp"

namespace executor::network {

/// Does what executor_run_item() does, for a block of rows and columns at a time, so that each instruction is one loop
/// over vectors. Threads: any. Realtime: safe.
template <int Lanes>
class VectorStep {
public:
    VectorStep(const ExecutorStep& step, const ExecutorInstruction* instructions, const ExecutorSpaces& spaces) noexcept
        : step_{step}, chain_{instructions + step.first_instruction}, spaces_{spaces} {}

    void run() noexcept {
        const int all_rows = step_.size[row_axis];
        const int all_columns = step_.size[column_axis];
        const int most_columns = all_rows == 1 ? capacity : 128;
        do {
            for (int column = 0; column < all_columns; column += columns_) {
                columns_ = std::min(most_columns, all_columns - column);
                width_ = (columns_ + Lanes - 1) / Lanes * Lanes;
                for (int row = 0; row < all_rows; row += rows_) {
                    rows_ = std::min(std::max(capacity / width_ / 8 * 8, 1), all_rows - row);
                    index_[row_axis] = row;
                    index_[column_axis] = column;
                    run_block();
                }
            }
        } while (advance(0, row_axis));
    }

private:
    static constexpr int capacity = 2048;
    using Block = std::array<float, capacity>;

    /// The same numbers may serve every row, or every vector of a row.
    struct Operand {
        const float* first;
        int next_row;
        int next_vector;
    };

    /// Counts the axes from `begin` up to `end`. Returns false once they are all back at zero.
    bool advance(int begin, int end) noexcept {
        for (int axis = end - 1; axis >= begin; --axis) {
            if (++index_[axis] < step_.size[axis]) return true;
            index_[axis] = 0;
        }
        return false;
    }

    [[nodiscard]] float* address_of(const ExecutorPlace& place) const noexcept {
        return spaces_.floats[place.space] + executor_offset(&place, index_, EXECUTOR_AXES);
    }

    /// A port has no spare numbers at its end.
    [[nodiscard]] bool has_whole_vectors(const ExecutorPlace& place) const noexcept {
        return place.stride[column_axis] == 1 && (columns_ == width_ || place.space < EXECUTOR_FIRST_PORT);
    }

    void run_block() noexcept {
        if (step_.a.space != EXECUTOR_NO_SPACE) fold();
        for (int i = 0; i < step_.instructions; ++i) {
            const ExecutorInstruction& instruction = chain_[i];
            if (instruction.operation == executor_store) {
                store(instruction.place);
            } else {
                apply(instruction.operation, fetch(instruction.place, instruction.number, operand_),
                      std::make_integer_sequence<int, executor_store>{});
            }
        }
    }

    [[nodiscard]] Operand fetch(const ExecutorPlace& place, float number, Block& room) const noexcept {
        if (place.space == EXECUTOR_NO_SPACE) {
            fill(room.data(), number);
            return {room.data(), 0, 0};
        }
        const float* const first = address_of(place);
        const int next_row = place.stride[row_axis];
        const int next_column = place.stride[column_axis];
        if (has_whole_vectors(place)) return {first, next_row, Lanes};
        for (int row = 0; row < (next_row == 0 ? 1 : rows_); ++row) {
            float* const to = room.data() + row * width_;
            fill(to + (next_column == 0 ? 0 : width_ - Lanes), first[row * next_row]);
            for (int column = 0; next_column != 0 && column < columns_; ++column)
                to[column] = first[row * next_row + column * next_column];
        }
        return {room.data(), next_row == 0 ? 0 : width_, next_column == 0 ? 0 : Lanes};
    }

    void store(const ExecutorPlace& place) noexcept {
        float* const first = address_of(place);
        const int next_row = place.stride[row_axis];
        const int next_column = place.stride[column_axis];
        const int in_vectors = next_column == 1 ? columns_ / Lanes : 0;
        const auto put = [](const float* from, const float* to) {
            apply_to<executor_load>(const_cast<float*>(to), from);
        };
        for_each_vector(in_vectors, put, Operand{first, next_row, Lanes});
        for (int row = 0; row < rows_ && in_vectors * Lanes < columns_; ++row) {
            const float* const from = values_.data() + row * width_;
            for (int column = in_vectors * Lanes; column < columns_; ++column)
                first[row * next_row + column * next_column] = from[column];
        }
    }

    template <int Operation, int Count = Lanes>
    static void apply_to(float* values, const float* operands) noexcept {
        if constexpr (Operation == executor_load) {
            // As a loop, this would become a call of memcpy().
            typename VectorOf<float, Count>::Type vector;
            std::memcpy(&vector, operands, sizeof vector);
            std::memcpy(values, &vector, sizeof vector);
        } else {
#pragma omp simd simdlen(Count)
            for (int lane = 0; lane < Count; ++lane)
                values[lane] = executor_apply(Operation, values[lane], operands[lane]);
        }
    }

    static void fill(float* vector, float number) noexcept {
#pragma omp simd simdlen(Lanes)
        for (int lane = 0; lane < Lanes; ++lane) vector[lane] = number;
    }

    /// Calls `act` with the first `vectors` of each row of the values, and those of each operand. The inner loop is
    /// the longer one.
    template <class Act, class... Operands>
    void for_each_vector(int vectors, const Act& act, Operands... operands) noexcept {
        const bool goes_down = rows_ > vectors;
        const int inner = goes_down ? rows_ : vectors;
        const std::ptrdiff_t next = goes_down ? width_ : Lanes;
        if (goes_down) (std::swap(operands.next_row, operands.next_vector), ...);
        for (int outer = 0; outer < (goes_down ? vectors : rows_); ++outer) {
            float* const values = values_.data() + outer * (goes_down ? Lanes : width_);
#pragma GCC unroll 2
            for (std::ptrdiff_t i = 0; i < inner; ++i)
                act(values + i * next, operands.first + i * operands.next_vector...);
            ((operands.first += operands.next_row), ...);
        }
    }

    /// `operation` is one of `Operations`.
    template <int... Operations>
    void apply(int operation, Operand operand, std::integer_sequence<int, Operations...> /*choices*/) noexcept {
        static_cast<void>(
            ((operation == Operations &&
              (for_each_vector(
                   width_ / Lanes, [](float* to, const float* from) { apply_to<Operations>(to, from); }, operand),
               true)) ||
             ...));
    }

    void fold() noexcept {
        const ExecutorPlace& a = step_.a;
        const ExecutorPlace& b = step_.b;
        const bool has_b = b.space != EXECUTOR_NO_SPACE;
        if (has_b && a.stride[column_axis] == 0 && step_.size[column_axis] > 1) return multiply();
        for (int i = 0; i < rows_ * width_; i += Lanes) fill(values_.data() + i, executor_neutral(step_.fold));
        const bool has_long_runs =
            a.stride[last_axis] == 1 && (!has_b || b.stride[last_axis] == 1) && step_.size[last_axis] >= Lanes;
        do {
            if (has_long_runs && step_.fold == executor_add) {
                fold_runs<executor_add>();
            } else if (has_long_runs && step_.fold == executor_maximum) {
                fold_runs<executor_maximum>();
            } else {
                do fold_one_term();
                while (advance(last_axis, EXECUTOR_AXES));
            }
        } while (advance(EXECUTOR_ITEM_AXES, last_axis));
    }

    void multiply() noexcept {
        const ExecutorPlace& b = step_.b;
        for (float* sums = values_.data();; sums = operand_.data()) {
            if (b.space == EXECUTOR_HALF_WEIGHTS) {
                const unsigned short* const first = spaces_.half_weights + executor_offset(&b, index_, EXECUTOR_AXES);
                DotTiles<Lanes, unsigned short>{step_, address_of(step_.a), first, sums, width_}.run(rows_);
            } else {
                const DotTiles<Lanes, float> tiles{step_, address_of(step_.a), address_of(b), sums, width_};
                has_whole_vectors(b) ? tiles.run(rows_) : tiles.run_gathering(rows_, columns_);
            }
            if (sums != values_.data())
                apply(executor_maximum, {sums, width_, Lanes}, std::integer_sequence<int, executor_maximum>{});
            if (step_.is_pooled == 0 || !advance(EXECUTOR_ITEM_AXES, EXECUTOR_ITEM_AXES + 2)) return;
        }
    }

    /// With vectors across the items.
    void fold_one_term() noexcept {
        const Operand a = fetch(step_.a, 0, operand_);
        if (step_.b.space == EXECUTOR_NO_SPACE) {
            return apply(
                step_.fold, a,
                std::integer_sequence<int, executor_add, executor_maximum, executor_minimum, executor_multiply>{});
        }
        const auto add_product = [](float* sums, const float* left, const float* right) {
#pragma omp simd simdlen(Lanes)
            for (int lane = 0; lane < Lanes; ++lane) sums[lane] += left[lane] * right[lane];
        };
        for_each_vector(width_ / Lanes, add_product, a, fetch(step_.b, 0, second_operand_));
    }

    /// With vectors along the last axis that is folded.
    template <int Operation>
    void fold_runs() noexcept {
        const bool has_b = step_.b.space != EXECUTOR_NO_SPACE;
        const float* const first_a = address_of(step_.a);
        const float* const first_b = has_b ? address_of(step_.b) : nullptr;
        for (int row = 0; row < rows_; ++row) {
            for (int column = 0; column < columns_; ++column) {
                const auto at = [&](const ExecutorPlace& place) {
                    return row * place.stride[row_axis] + column * place.stride[column_axis];
                };
                const int index = row * width_ + column;
                float& value = values_[static_cast<std::size_t>(index)];
                const float* const a = first_a + at(step_.a);
                const float run = has_b ? fold_run<Operation, true>(a, first_b + at(step_.b))
                                        : fold_run<Operation, false>(a, nullptr);
                value = executor_apply(Operation, value, run);
            }
        }
    }

    template <int Operation, bool HasB>
    [[nodiscard]] float fold_run(const float* a, const float* b) const noexcept {
        const auto term = [&](int i) { return HasB ? a[i] * b[i] : a[i]; };
        std::array<float, unsigned{Lanes}> room;
        float* const lanes = room.data();
        fill(lanes, executor_neutral(Operation));
        int i = 0;
        for (; i + Lanes <= step_.size[last_axis]; i += Lanes) {
#pragma omp simd simdlen(Lanes)
            for (int lane = 0; lane < Lanes; ++lane)
                lanes[lane] = executor_apply(Operation, lanes[lane], term(i + lane));
        }
        if constexpr (Lanes > 8) apply_to<Operation, 8>(lanes, lanes + 8);
        if constexpr (Lanes > 4) apply_to<Operation, 4>(lanes, lanes + 4);
        apply_to<Operation, 2>(lanes, lanes + 2);
        float value = executor_apply(Operation, lanes[0], lanes[1]);
        for (; i < step_.size[last_axis]; ++i) value = executor_apply(Operation, value, term(i));
        return value;
    }

    alignas(64) Block values_;
    alignas(64) Block operand_;
    alignas(64) Block second_operand_;
    const ExecutorStep& step_;
    const ExecutorInstruction* chain_;
    const ExecutorSpaces& spaces_;
    int index_[EXECUTOR_AXES]{};  // NOLINT(*-avoid-c-arrays): of the block's first item
    int rows_ = 0;
    int columns_ = 0;
    int width_ = 0;  // the columns, in whole vectors
};

}  // namespace executor::network
