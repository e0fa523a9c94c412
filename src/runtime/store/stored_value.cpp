#include "src/runtime/store/stored_value.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "can/codec/crc.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stored_title = "executor stored value, format ";

/// Makes the names in a folder last.
Result<void> sync_folder(const fs::path& folder) {
    const UniqueFd opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    return opened && ::fsync(opened.get()) == 0 ? Result<void>{} : write_error(folder, errno);
}

Result<void> make_folder(const fs::path& folder) {
    std::error_code code;
    if (!fs::create_directories(folder, code)) return code ? write_error(folder, code.value()) : Result<void>{};
    for (fs::path above = folder; above != above.parent_path();)
        static_cast<void>(sync_folder(above = above.parent_path()));
    return {};
}

}  // namespace

StoredValue::StoredValue(const fs::path& folder, const ipc::detail::TopicConfig& topic)
    : path_{fs::absolute(folder) / fmt::format("{}.value", topic.name)},
      size_{topic.size},
      layout_hash_{topic.layout_hash} {}

StoredValue::StoredValue(const fs::path& file, std::uint64_t layout_hash)
    : path_{fs::absolute(file)}, layout_hash_{layout_hash} {}

std::string StoredValue::heading_for(std::string_view value) const {
    const std::span bytes{reinterpret_cast<const std::uint8_t*>(value.data()), value.size()};
    return fmt::format("{}1\nlayout {:016x} size {}\ncrc32 {:08x}\n", stored_title, layout_hash_,
                       size_.value_or(value.size()), can::crc32.of(bytes));
}

Result<std::optional<std::string>> StoredValue::load() {
    std::error_code code;
    if (!fs::exists(path_, code) && !code) return std::optional<std::string>{};
    is_unreadable_ = true;
    const auto bytes = read_file(path_, (std::size_t{16} << 20U) + 200);
    EXECUTOR_TRY(bytes);
    std::string_view rest = *bytes;
    for (int line = 0; line < 3; ++line) static_cast<void>(take_until(rest, '\n'));
    const std::string value{rest};
    const std::string heading = heading_for(value);
    if (*bytes == heading + value && value.size() == size_.value_or(value.size())) {
        is_unreadable_ = false;
        return stored_ = value;
    }
    const auto begins_like = [&](std::string_view end) {
        return bytes->starts_with(heading.substr(0, heading.find(end)));
    };
    const bool has_heading = bytes->starts_with(stored_title) && bytes->find("\ncrc32 ") != std::string::npos;
    const char* why = "is damaged";
    if (has_heading && !begins_like(size_ ? "crc32" : "size")) why = "holds a type of another layout";
    if (bytes->starts_with(stored_title) && bytes->size() > heading.find("layout") && !begins_like("layout"))
        why = "is of a later format, or damaged";
    return Error{fmt::format("'{}' {}", path_.string(), why)};
}

Result<bool> StoredValue::store(std::string_view value) {
    if (stored_ == value) return false;
    const fs::path folder = path_.parent_path();
    EXECUTOR_TRY(make_folder(folder));
    if (is_unreadable_) {
        const fs::path aside = dated_name(path_, std::time(nullptr));
        if (::rename(path_.c_str(), aside.c_str()) != 0 && errno != ENOENT) return write_error(aside, errno);
        is_unreadable_ = false;
    }
    // Always this name, so that cut-off writes do not pile up.
    const fs::path next = path_.string() + ".new";
    const UniqueFd file{::open(next.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    const int code = file ? write_all(file.get(), heading_for(value).append(value)) : errno;
    if (code != 0) return write_error(next, code);
    if (::fsync(file.get()) != 0 || ::rename(next.c_str(), path_.c_str()) != 0) return write_error(path_, errno);
    EXECUTOR_TRY(sync_folder(folder));
    stored_ = value;
    return true;
}

}  // namespace executor::runtime
