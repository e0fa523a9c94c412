#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <executor/ipc/detail/config.hpp>

/// A system's types as ROS 2 sees them. Threads: one at a time. Realtime: unsafe.
namespace executor::ros {

struct Layout {
    struct Field {
        std::string name;
        std::string scalar{};  ///< "float32", unless it is `nested`
        const Layout* nested = nullptr;
        std::size_t offset = 0;
        std::size_t size = 0;    ///< of an element
        std::size_t count = 0;   ///< of an array, over all its dimensions
        std::string declared{};  ///< its type in a .msg file, if the above do not tell
        std::string initial{};   ///< its default there
    };

    std::string package;
    std::string name;
    std::vector<Field> fields{};
    bool is_list = false;    ///< its one field has as many elements as the 32 bits at its start say
    bool is_text = false;    ///< such a list, which is a string
    bool is_of_ros = false;  ///< it is from a .msg file
};

/// "filter_state" gives "FilterState".
[[nodiscard]] std::string camel_case(std::string_view name);

/// Every name is changed as far as the rules of ROS 2 need it.
class Layouts {
public:
    /// `fields` must outlive it.
    Layouts(std::string_view system, std::span<const ipc::detail::FieldConfig> fields);
    [[nodiscard]] static Layouts in_package(std::string_view package,
                                            std::span<const ipc::detail::FieldConfig> fields) {
        return {fields, std::string{package}};
    }

    /// It lasts as long as this object. A type of the user's own, which has no fields, is an array of `size` bytes.
    const Layout& of(std::string_view type, std::size_t size);

private:
    Layouts(std::span<const ipc::detail::FieldConfig> fields, std::string package);

    std::string package_;
    std::span<const ipc::detail::FieldConfig> fields_;
    std::map<std::string, Layout> layouts_;
};

}  // namespace executor::ros
