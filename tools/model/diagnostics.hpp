#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "src/core/result.hpp"

namespace executor::model {

struct SourceFile {
    std::filesystem::path path;
    std::string text;
};

/// Lines and columns count from 1. A column of 0 means the whole line, and a line of 0 the whole file.
struct Location {
    std::shared_ptr<const SourceFile> file;
    int line = 0;
    int column = 0;
};

/// Collects every mistake of a run, each with its place, its source line and a hint.
class Diagnostics {
public:
    /// `details` are whole lines, for before the hint.
    void error(const Location& location, const Error& error, std::string_view details = {});
    void warning(const Location& location, const Error& warning, std::string_view details = {});

    [[nodiscard]] std::size_t errors() const noexcept { return errors_; }
    [[nodiscard]] const std::string& text() const noexcept { return text_; }

private:
    void add(const Location& location, const char* severity, const Error& error, std::string_view details);

    std::size_t errors_ = 0;
    std::set<std::string> shown_;  // an anchor's mistake is met once for each alias
    std::string text_;
};

}  // namespace executor::model
