#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace executor {

/// A folder that is removed with this object. Threads: one.
class Scratch {
public:
    /// Throws std::runtime_error.
    Scratch() {
        if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot create " + path_ + "; set TMPDIR"};
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] std::filesystem::path operator/(const char* name) const { return path_ + '/' + name; }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "executor-XXXXXX";
};

}  // namespace executor
