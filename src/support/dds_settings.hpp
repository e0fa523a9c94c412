#pragma once

#include <filesystem>
#include <string>

#include "src/core/result.hpp"
#include "src/support/text.hpp"

/// What a system file and a program's flags both can say of DDS. Threads: any. Realtime: unsafe.
namespace executor {

/// Its name then also stands in XML as it is.
inline Result<void> check_network_interface(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!name.empty() && name.size() <= 15 && name.find_first_not_of(allowed) == std::string_view::npos) return {};
    return Error{"'" + excerpt(name) + "' cannot be a network interface", "`ip link` lists their names"};
}

inline constexpr std::size_t largest_cyclone_config = std::size_t{64} << 10U;

/// `text` is that of the file at `path`. Returns what Cyclone is given.
[[nodiscard]] inline Result<std::string> cyclone_config_of(const Result<std::string>& text,
                                                           const std::filesystem::path& path) {
    EXECUTOR_TRY(text);
    const std::size_t start = text->find("<CycloneDDS");
    if (start == std::string::npos)
        return Error{"'" + path.string() + "' is no configuration of Cyclone DDS",
                     "give XML in UTF-8, with the element <CycloneDDS>"};
    if (text->find("<NetworkInterface") != std::string::npos)
        return Error{"'" + path.string() + "' names a network interface",
                     "remove that; only the system's own 'interface' is used"};
    return std::string{trim(std::string_view{*text}.substr(start))};
}

}  // namespace executor
