#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <executor/ipc/detail/config.hpp>

#include "src/core/result.hpp"

namespace executor::runtime {

/// The file of a value that is kept across restarts. docs/stored-values.md has its format.
/// Threads: one at a time. Realtime: unsafe.
class StoredValue {
public:
    StoredValue(const std::filesystem::path& folder, const ipc::detail::TopicConfig& topic);
    /// For a value of any size.
    StoredValue(const std::filesystem::path& file, std::uint64_t layout_hash);

    /// Nothing if there is no file yet. It changes nothing.
    [[nodiscard]] Result<std::optional<std::string>> load();
    /// A power cut at any moment leaves the old value or this one. A file that could not be loaded is set aside first.
    /// Returns false if the file has this value already.
    Result<bool> store(std::string_view value);

private:
    [[nodiscard]] std::string heading_for(std::string_view value) const;

    std::filesystem::path path_;
    std::optional<std::size_t> size_;
    std::uint64_t layout_hash_;
    bool is_unreadable_ = false;
    std::optional<std::string> stored_;
};

}  // namespace executor::runtime
