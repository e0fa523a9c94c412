#pragma once

#include <fmt/format.h>

#include <exception>

#include "src/support/text.hpp"
#include "tools/network/network.hpp"

namespace executor::network {

inline constexpr std::size_t largest_file = std::size_t{256} << 20U;
/// So that a float holds every size exactly.
inline constexpr std::int64_t largest_tensor = std::int64_t{1} << 24U;
inline constexpr std::int64_t most_numbers = std::int64_t{1} << 26U;  ///< of weights; and again, of memory
inline constexpr std::int64_t most_operations = std::int64_t{1} << 32U;
inline constexpr std::size_t most_axes = 8;
inline constexpr std::size_t most_nodes = 50'000;
inline constexpr std::size_t most_steps = 4096;

inline constexpr const char* if_damaged = "the file is damaged or not valid ONNX; export it again";
inline constexpr const char* if_too_large = "this is for small networks; give a large one to TensorRT, as native work";

/// Why a network cannot be compiled. It does not leave this module.
struct Refusal : std::exception {
    explicit Refusal(Error why) : error{std::move(why)} {}
    Error error;
};

[[noreturn]] inline void refuse(std::string message, std::string hint = if_damaged) {
    throw Refusal{{std::move(message), std::move(hint)}};
}

inline void require(bool holds, const char* otherwise) {
    if (!holds) refuse(otherwise);
}

[[nodiscard]] inline std::string text_of(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

/// Returns how many numbers it has.
inline std::int64_t check_shape(const Shape& shape) {
    if (shape.size() > most_axes) refuse(fmt::format("a tensor has more than {} axes", most_axes), "merge some");
    std::int64_t extent = 1;
    for (const std::int64_t size : shape) {
        if (size < 0) refuse("a tensor would have the shape " + text_of(shape));
        if (size > largest_tensor || (extent *= std::max<std::int64_t>(size, 1)) > largest_tensor)
            refuse(fmt::format("the tensor {} has more than 2^24 numbers", text_of(shape)), if_too_large);
    }
    return count_of(shape);
}

/// What `work` returns, or its refusal.
template <class Work>
auto unless_refused(const std::filesystem::path& file, const Work& work) -> Result<decltype(work())> {
    try {
        return work();
    } catch (const Refusal& refusal) {
        return Error{fmt::format("{}: {}", excerpt(file.string(), 300), refusal.error.message), refusal.error.hint};
    }
}

}  // namespace executor::network
