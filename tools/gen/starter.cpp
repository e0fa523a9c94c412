#include "tools/gen/starter.hpp"

#include <fmt/core.h>

#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "tools/gen/present.hpp"

namespace executor::gen {

namespace fs = std::filesystem;

Result<void> create_starter(const fs::path& original, const fs::path& folder) {
    std::error_code code;
    if (fs::exists(folder, code) && !(fs::is_directory(folder, code) && fs::is_empty(folder, code))) {
        return Error{fmt::format("'{}' exists, and is no empty folder", folder.string()), "name a new one"};
    }
    if (!fs::is_directory(original, code)) {
        return Error{fmt::format("the starter project is missing from '{}'", original.string()),
                     "install executor again"};
    }
    const bool is_new = fs::create_directories(folder, code);
    if (!code) fs::copy(original, folder, fs::copy_options::recursive, code);
    Result<void> written =
        code ? write_error(folder, code.value()) : write_file(folder / "system.schema.json", schema(false));
    if (written) return {};
    // Half a project would keep the next attempt from this folder.
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, code}) fs::remove_all(entry, code);
    if (is_new) fs::remove(folder, code);
    return written;
}

}  // namespace executor::gen
