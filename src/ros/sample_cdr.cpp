#include "src/ros/sample_cdr.hpp"

#include <algorithm>

#include "src/ros/cdr.hpp"

namespace executor::ros {
namespace {

void put_struct(const Layout& layout, const std::byte* sample, CdrWriter& writer) {  // NOLINT(misc-no-recursion)
    for (const Layout::Field& field : layout.fields) {
        std::size_t count = field.count == 0 ? 1 : field.count;
        if (layout.is_list) {
            std::uint32_t used = 0;
            std::memcpy(&used, sample, sizeof used);
            count = std::min<std::size_t>(used, count);
            writer.put(static_cast<std::uint32_t>(count));
        }
        if (field.nested == nullptr) writer.put(sample + field.offset, field.size, count);
        for (std::size_t i = 0; field.nested != nullptr && i < count; ++i)
            put_struct(*field.nested, sample + field.offset + i * field.size, writer);
    }
}

void get_struct(const Layout& layout, std::byte* sample, CdrReader& reader) noexcept {  // NOLINT(misc-no-recursion)
    for (const Layout::Field& field : layout.fields) {
        std::size_t count = field.count == 0 ? 1 : field.count;
        if (layout.is_list) {
            const std::uint32_t used = reader.get_count(count);
            std::memcpy(sample, &used, sizeof used);
            count = used;
        }
        if (field.nested == nullptr) reader.get(sample + field.offset, field.size, count);
        for (std::size_t i = 0; field.nested != nullptr && i < count; ++i)
            get_struct(*field.nested, sample + field.offset + i * field.size, reader);
    }
}

}  // namespace

void to_cdr(const Layout& layout, const std::byte* sample, std::string& message) {
    CdrWriter writer{message};
    put_struct(layout, sample, writer);
}

bool from_cdr(const Layout& layout, std::string_view message, std::byte* sample) noexcept {
    CdrReader reader{message};
    get_struct(layout, sample, reader);
    return reader.is_whole();
}

}  // namespace executor::ros
