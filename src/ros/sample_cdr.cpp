#include "src/ros/sample_cdr.hpp"

#include <algorithm>

namespace executor::ros {
namespace {

std::uint32_t used_of(const Layout& list, const std::byte* sample) noexcept {
    std::uint32_t used = 0;
    std::memcpy(&used, sample, sizeof used);
    return static_cast<std::uint32_t>(std::min<std::size_t>(used, list.fields[0].count));
}

/// A list that a message has too much of.
struct Excess {
    std::string path;
    std::size_t count = 0;
    std::size_t bound = 0;

    void place_in(const std::string& field) { path.insert(0, path.empty() ? field : field + '.'); }
};

void get_scalars(const Layout::Field& field, std::size_t count, std::byte* first, CdrReader& reader) {
    reader.get(first, field.size, count);
    if (field.scalar != "bool") return;
    for (std::byte& flag : std::span{first, count}) flag = std::byte{flag != std::byte{0}};
}

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<Excess> get_struct(const Layout& layout, std::byte* sample, CdrReader& reader) {
    for (const Layout::Field& field : layout.fields) {
        std::byte* const first = sample + field.offset;
        const std::string_view text = layout.is_text ? reader.get_text() : "";
        std::size_t count = std::max<std::size_t>(field.count, 1);
        if (layout.is_list) {
            const auto used = layout.is_text ? static_cast<std::uint32_t>(text.size()) : reader.get<std::uint32_t>();
            if (used > count) return Excess{"", used, count};
            std::memcpy(sample, &used, sizeof used);
            count = used;
        }
        if (layout.is_text) {
            std::ranges::copy(std::as_bytes(std::span{text}), first);
        } else if (field.nested == nullptr) {
            get_scalars(field, count, first, reader);
        }
        for (std::size_t i = 0; field.nested != nullptr && i < count; ++i) {
            auto excess = get_struct(*field.nested, first + i * field.size, reader);
            if (!excess) continue;
            if (!layout.is_list) excess->place_in(field.name);
            return excess;
        }
    }
    return std::nullopt;
}

}  // namespace

void put_sample(const Layout& layout, const std::byte* sample, CdrWriter& writer) {  // NOLINT(misc-no-recursion)
    for (const Layout::Field& field : layout.fields) {
        const std::byte* const first = sample + field.offset;
        const std::size_t count = layout.is_list ? used_of(layout, sample) : std::max<std::size_t>(field.count, 1);
        if (layout.is_text) return writer.put_text({reinterpret_cast<const char*>(first), count});
        if (layout.is_list) writer.put(static_cast<std::uint32_t>(count));
        if (field.nested != nullptr) {
            for (std::size_t i = 0; i < count; ++i) put_sample(*field.nested, first + i * field.size, writer);
        } else if (field.scalar == "bool") {
            // Some readers refuse any other number.
            for (std::size_t i = 0; i < count; ++i) writer.put(std::uint8_t{first[i] != std::byte{0}});
        } else {
            writer.put(first, field.size, count);
        }
    }
}

Result<void> get_sample(const Layout& layout, CdrReader& reader, std::byte* sample) {
    if (!reader.is_plain()) return Error{"it is not in plain little-endian CDR"};
    if (const auto excess = get_struct(layout, sample, reader)) {
        return Error{"its '" + excess->path + "' has " + std::to_string(excess->count) +
                     " elements, and the bound is " + std::to_string(excess->bound)};
    }
    if (reader.is_whole()) return {};
    return Error{reader.has_failed() ? "it ends before its type does" : "it goes on after its type has ended"};
}

void to_cdr(const Layout& layout, const std::byte* sample, std::string& message) {
    CdrWriter writer{message};
    put_sample(layout, sample, writer);
}

bool from_cdr(const Layout& layout, std::string_view message, std::byte* sample) {
    CdrReader reader{message};
    return static_cast<bool>(get_sample(layout, reader, sample));
}

}  // namespace executor::ros
