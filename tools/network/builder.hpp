#pragma once

#include "tools/network/step.hpp"

/// Arithmetic on tensors, which notes the steps that do it. What has only constants to work on is worked out at once.
/// Everything here throws Refusal.
namespace executor::network {

class Builder {
public:
    Builder() = default;
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    [[nodiscard]] Tensor add(Buffer buffer, const Shape& shape, Element element = Element::real);
    [[nodiscard]] Tensor constant(const Constant& constant);
    [[nodiscard]] Tensor constant(const Shape& shape, std::vector<float> values, Element element = Element::real);
    [[nodiscard]] Tensor number(float value) { return constant({}, {value}); }
    [[nodiscard]] bool is_constant(const Tensor& tensor) const {
        return buffers[tensor.buffer].kind == Buffer::Kind::constant;
    }

    /// Room for the result of steps that read `sources`, with its axes in memory in this order.
    [[nodiscard]] Tensor result(const Shape& shape, const Axes& order, const std::vector<Tensor>& sources,
                                std::optional<float> fill = {});
    /// So many numbers from `first` up.
    [[nodiscard]] Shape counted(std::int64_t first, std::int64_t count);
    /// Notes work that is done now, so that no file can make it endless.
    void spend(std::int64_t operations);
    /// Its chain ends with a store.
    void emit(Step step);

    std::vector<Buffer> buffers;
    std::vector<Step> steps;

private:
    void work_out(Step step);

    std::int64_t constants_ = 0;
    std::int64_t worked_out_ = 0;
    std::int64_t operations_ = 0;
};

/// A tensor, or a number that stands for one.
struct Operand {
    Operand(Tensor value) : tensor{std::move(value)} {}
    Operand(float value) : number{value} {}

    std::optional<Tensor> tensor{};
    float number = 0;
};

[[nodiscard]] Tensor apply(ExecutorOperation operation, const Tensor& x);
/// At least one is a tensor.
[[nodiscard]] Tensor apply(ExecutorOperation operation, const Operand& x, const Operand& y);

inline Tensor operator+(const Operand& x, const Operand& y) { return apply(executor_add, x, y); }
inline Tensor operator-(const Operand& x, const Operand& y) { return apply(executor_subtract, x, y); }
inline Tensor operator*(const Operand& x, const Operand& y) { return apply(executor_multiply, x, y); }
inline Tensor operator/(const Operand& x, const Operand& y) { return apply(executor_divide, x, y); }

[[nodiscard]] Tensor choose(const Tensor& condition, const Operand& if_true, const Operand& if_false);

/// Folds the last `axes` axes of one term, or of the product of two with one shape.
[[nodiscard]] Tensor fold(ExecutorOperation operation, const std::vector<Tensor>& terms, std::size_t axes);
/// Folds these axes, and leaves them with size 1.
[[nodiscard]] Tensor reduce(ExecutorOperation operation, std::vector<Tensor> terms, const Axes& axes);
/// As numpy.matmul.
[[nodiscard]] Tensor matrix_product(Tensor left, Tensor right);

void copy(const Tensor& from, const Tensor& to);
[[nodiscard]] Tensor reshape(const Tensor& x, const Shape& shape);
[[nodiscard]] Tensor concatenate(const std::vector<Tensor>& parts, std::size_t axis);
[[nodiscard]] Tensor gather(const Tensor& x, std::size_t axis, const Shape& indices);
/// With `before` and `after` numbers of this value along each axis.
[[nodiscard]] Tensor pad(const Tensor& x, const Shape& before, const Shape& after, float value);

}  // namespace executor::network
