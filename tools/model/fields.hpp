#pragma once

#include "tools/model/model.hpp"

/// The fields of topics, by the names that the system file gives them. Threads: any.
namespace executor::model {

/// A part of a sample: a number, a struct, or an array of either.
struct Part {
    const Type* type = nullptr;
    std::string scalar{};
    std::span<const std::size_t> extents{};
    std::size_t offset = 0;
    std::vector<std::array<std::size_t, 2>> in_lists{};  ///< the offset of each one's count, and the index in it

    [[nodiscard]] bool is_list() const { return extents.empty() && type != nullptr && type->capacity > 0; }
    [[nodiscard]] std::size_t size() const;
};

[[nodiscard]] Result<std::size_t> find_shared_topic(const System& system, std::string_view name);
/// `path` is such as "list[2].distance".
[[nodiscard]] Result<Part> follow_path(const System& system, Result<Part> part, std::string_view path);
[[nodiscard]] Result<Part> member_of(const System& system, const Part& part, std::string_view name);
[[nodiscard]] Result<Part> element_of(const System& system, Part part, std::optional<std::size_t> index);
[[nodiscard]] std::size_t size_of_scalar(std::string_view scalar);

/// The shortest text that reads back as those bits.
[[nodiscard]] std::string scalar_text(std::string_view scalar, std::uint64_t bits);

}  // namespace executor::model
