#pragma once

/// A compiled network is a list of steps, and this file says what one does, in the C that every backend shares.
///
/// A step has items. Each item folds some numbers into one, which is a dot product, a sum or a maximum, and then takes
/// that value through a chain of instructions. Every operand is found by strides, so a product of matrices, a
/// convolution and a pooling differ only in those. Items are independent, and each step sees what the one before
/// stored.

#include <executor/gpu/kernel.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming,bugprone-macro-parentheses,cert-*,*-non-const-parameter): C

#ifdef __cplusplus
#define EXECUTOR_AS(Type, value) static_cast<Type>(value)
#else
#define EXECUTOR_AS(Type, value) ((Type)(value))
#endif

/// The axes of a step: those of its items, and then those that each item folds. Unused ones come first, with size 1.
#define EXECUTOR_ITEM_AXES 6
#define EXECUTOR_AXES 10

/// Where operands are. The ports follow each other from the last.
#define EXECUTOR_NO_SPACE (-1)
#define EXECUTOR_HALF_WEIGHTS 0
#define EXECUTOR_WEIGHTS 1
#define EXECUTOR_MEMORY 2
#define EXECUTOR_FIRST_PORT 3
#define EXECUTOR_SPACES 13

enum ExecutorOperation {
    executor_load,
    executor_add,
    executor_subtract,
    executor_subtract_from,
    executor_multiply,
    executor_divide,
    executor_divide_into,
    executor_power,
    executor_remainder,
    executor_maximum,
    executor_minimum,
    executor_less,
    executor_at_most,
    executor_equal,
    executor_keep_if,
    executor_leak,
    executor_elu,
    executor_absolute,
    executor_floor,
    executor_round,
    executor_truncate,
    executor_square_root,
    executor_exp,
    executor_log,
    executor_log1p,
    executor_sin,
    executor_cos,
    executor_tanh,
    executor_sigmoid,
    executor_erf,
    executor_store
};

typedef struct {
    int space;
    int offset;
    int stride[EXECUTOR_AXES];
} ExecutorPlace;

typedef struct {
    int operation;
    float number;  ///< the operand, if that is in no space
    ExecutorPlace place;
} ExecutorInstruction;

typedef struct {
    int size[EXECUTOR_AXES];
    int items;
    int fold;         ///< an operation; it combines a * b, or a
    int is_pooled;    ///< the last two axes give dot products, and the two before them the largest of those
    ExecutorPlace a;  ///< in no space: nothing is folded
    ExecutorPlace b;
    int first_instruction;
    int instructions;
} ExecutorStep;

typedef union {
    float number;
    unsigned bits;
} ExecutorWord;

/// Its sign, exponent and fraction move to a float's places, and the factor makes up for the other bias. The compiler
/// leaves no subnormal or infinite ones.
EXECUTOR_FUNCTION float executor_from_half(unsigned half_bits) {
    ExecutorWord word;
    word.bits = (half_bits & 0x8000U) << 16U | (half_bits & 0x7FFFU) << 13U;
    return word.number * 0x1p112F;
}

// On a CPU these use only arithmetic, so that it works on many at once. They are right to 5e-7.

EXECUTOR_FUNCTION float executor_inverse_of(float x) {
#ifdef __CUDA_ARCH__
    return __fdividef(1, x);
#else
    return 1 / x;
#endif
}

EXECUTOR_FUNCTION float executor_exp_of(float x) {
#ifdef __CUDA_ARCH__
    return expf(x);
#else
    // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n, and leaves it in the lowest bits.
    ExecutorWord scale;
    scale.number = x * 1.44269504F + 12582912.0F;
    const float n = scale.number - 12582912.0F;
    const float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    const float tail = 1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F + r * (1 / 5040.0F)));
    const float power = 1 + r * (1 + r * (0.5F + r * (1 / 6.0F + r * tail)));
    scale.bits = (scale.bits << 23U) + 0x3F000000U;  // half of 2^n, which is finite for every n here
    return x < -86.6F ? 0 : (x > 88.73F ? INFINITY : 2 * power * scale.number);
#endif
}

EXECUTOR_FUNCTION float executor_tanh_of(float x) {
    const float square = x * x;
    const float near_zero = x * (1 - square * (1 / 3.0F - square * (2 / 15.0F - square * (17 / 315.0F))));
    const float elsewhere = 1 - 2 * executor_inverse_of(executor_exp_of(2 * x) + 1);
    return square < 0.04F ? near_zero : elsewhere;
}

/// Abramowitz and Stegun, 7.1.5 and 7.1.26.
EXECUTOR_FUNCTION float executor_erf_of(float x) {
    const float square = x * x;
    const float near_zero = 1.12837917F * x * (1 - square * (1 / 3.0F - square * (0.1F - square * (1 / 42.0F))));
    const float t = executor_inverse_of(1 + 0.3275911F * fabs(x));
    const float sum =
        t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
    const float magnitude = 1 - sum * executor_exp_of(-square);
    return square < 0.06F ? near_zero : (x < 0 ? -magnitude : magnitude);
}

/// `x` is the item's value, and `y` the operand. Only a comparison or a choice makes a number of a NaN.
EXECUTOR_FUNCTION float executor_apply(int operation, float x, float y) {  // NOLINT(*-cognitive-complexity)
    switch (operation) {
        case executor_add: return x + y;
        case executor_subtract: return x - y;
        case executor_subtract_from: return y - x;
        case executor_multiply: return x * y;
        case executor_divide: return x / y;
        case executor_divide_into: return y / x;
        case executor_power: return pow(x, y);
        case executor_remainder: return fmod(x, y);
        case executor_maximum: return x > y ? x : (x == x ? y : x);  // NOLINT(misc-redundant-expression)
        case executor_minimum: return x < y ? x : (x == x ? y : x);  // NOLINT(misc-redundant-expression)
        case executor_less: return x < y ? 1.0F : 0.0F;
        case executor_at_most: return x <= y ? 1.0F : 0.0F;
        case executor_equal: return x == y ? 1.0F : 0.0F;
        case executor_keep_if: return y != 0 ? x : 0.0F;
        case executor_leak: return x < 0 ? x * y : x;
        case executor_elu: return x < 0 ? y * (executor_exp_of(x) - 1) : x;
        case executor_absolute: return fabs(x);
        case executor_floor: return floor(x);
        case executor_round: return rint(x);
        case executor_truncate: return trunc(x);
        case executor_square_root: return sqrt(x);
        case executor_exp: return executor_exp_of(x);
        case executor_log: return log(x);
        case executor_log1p: return log1p(x);
        case executor_sin: return sin(x);
        case executor_cos: return cos(x);
        case executor_tanh: return executor_tanh_of(x);
        case executor_sigmoid: return executor_inverse_of(1 + executor_exp_of(-x));
        case executor_erf: return executor_erf_of(x);
        default: return y;
    }
}

/// What a fold starts from.
EXECUTOR_FUNCTION float executor_neutral(int fold) {
    if (fold == executor_maximum) return -INFINITY;
    if (fold == executor_minimum) return INFINITY;
    return fold == executor_multiply ? 1.0F : 0.0F;
}

typedef struct {
    EXECUTOR_IN(unsigned short) half_weights;
    EXECUTOR_BUFFER(float) floats[EXECUTOR_SPACES];
} ExecutorSpaces;

EXECUTOR_FUNCTION int executor_offset(EXECUTOR_IN(ExecutorPlace) place, const int* index, int axes) {
    int offset = place->offset;
    for (int axis = 0; axis < axes; ++axis) offset += index[axis] * place->stride[axis];
    return offset;
}

EXECUTOR_FUNCTION float executor_read(const ExecutorSpaces* spaces, int space, int offset) {
    if (space == EXECUTOR_NO_SPACE) return 1;
    if (space == EXECUTOR_HALF_WEIGHTS) return executor_from_half(spaces->half_weights[offset]);
    return spaces->floats[space][offset];
}

/// Goes on from `value` along the last two axes.
EXECUTOR_FUNCTION float executor_fold_plane(EXECUTOR_IN(ExecutorStep) step, const ExecutorSpaces* spaces, int* index,
                                            float value) {
    const int last = EXECUTOR_AXES - 1;
    for (index[8] = 0; index[8] < step->size[8]; ++index[8]) {
        const int a = executor_offset(&step->a, index, last);
        const int b = executor_offset(&step->b, index, last);
        for (int i = 0; i < step->size[last]; ++i) {
            const float term = executor_read(spaces, step->a.space, a + i * step->a.stride[last]) *
                               executor_read(spaces, step->b.space, b + i * step->b.stride[last]);
            value = step->fold == executor_add ? value + term : executor_apply(step->fold, value, term);
        }
    }
    return value;
}

EXECUTOR_FUNCTION float executor_fold(EXECUTOR_IN(ExecutorStep) step, const ExecutorSpaces* spaces, int* index) {
    float value = executor_neutral(step->is_pooled != 0 ? EXECUTOR_AS(int, executor_maximum) : step->fold);
    for (index[6] = 0; index[6] < step->size[6]; ++index[6]) {
        for (index[7] = 0; index[7] < step->size[7]; ++index[7]) {
            const float plane = executor_fold_plane(step, spaces, index, step->is_pooled != 0 ? 0 : value);
            value = step->is_pooled != 0 ? executor_apply(executor_maximum, value, plane) : plane;
        }
    }
    return value;
}

EXECUTOR_FUNCTION void executor_run_item(EXECUTOR_IN(ExecutorStep) step, EXECUTOR_IN(ExecutorInstruction) instructions,
                                         const ExecutorSpaces* spaces, int item) {
    int index[EXECUTOR_AXES];
    for (int axis = EXECUTOR_ITEM_AXES - 1; axis >= 0; --axis) {
        index[axis] = item % step->size[axis];
        item /= step->size[axis];
    }
    float value = step->a.space == EXECUTOR_NO_SPACE ? 0 : executor_fold(step, spaces, index);
    for (int i = 0; i < step->instructions; ++i) {
        EXECUTOR_IN(ExecutorInstruction) instruction = instructions + step->first_instruction + i;
        const int space = instruction->place.space;
        const int offset = executor_offset(&instruction->place, index, EXECUTOR_ITEM_AXES);
        if (instruction->operation == executor_store) {
            spaces->floats[space][offset] = value;
        } else {
            value = executor_apply(instruction->operation, value,
                                   space == EXECUTOR_NO_SPACE ? instruction->number : spaces->floats[space][offset]);
        }
    }
}

EXECUTOR_KERNEL(executor_network_step, int number, EXECUTOR_IN(ExecutorStep) steps,
                EXECUTOR_IN(ExecutorInstruction) instructions, EXECUTOR_IN(unsigned short) half_weights,
                EXECUTOR_BUFFER(float) weights, EXECUTOR_BUFFER(float) memory, EXECUTOR_BUFFER(float) p0,
                EXECUTOR_BUFFER(float) p1, EXECUTOR_BUFFER(float) p2, EXECUTOR_BUFFER(float) p3,
                EXECUTOR_BUFFER(float) p4, EXECUTOR_BUFFER(float) p5, EXECUTOR_BUFFER(float) p6,
                EXECUTOR_BUFFER(float) p7, EXECUTOR_BUFFER(float) p8, EXECUTOR_BUFFER(float) p9) {
    const ExecutorSpaces spaces = {half_weights, {weights, weights, memory, p0, p1, p2, p3, p4, p5, p6, p7, p8, p9}};
    const int item = EXECUTOR_AS(int, EXECUTOR_X);
    if (item < steps[number].items) executor_run_item(steps + number, instructions, &spaces, item);
}

// NOLINTEND(modernize-*,readability-identifier-naming,bugprone-macro-parentheses,cert-*,*-non-const-parameter)
