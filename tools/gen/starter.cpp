#include "tools/gen/starter.hpp"

#include <fmt/core.h>

#include "src/support/file.hpp"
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
    fs::create_directories(folder, code);
    if (!code) fs::copy(original, folder, fs::copy_options::recursive, code);
    if (code) return write_error(folder, code.value());
    return write_file(folder / "system.schema.json", schema(false));
}

}  // namespace executor::gen
