#include "tools/model/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/text.hpp"

namespace executor::model {
namespace {

constexpr std::size_t most_shown = 100;
constexpr std::size_t widest_line = 200;

std::string_view line_at(const Location& location) {
    if (!location.file || location.line == 0) return {};
    std::string_view text = location.file->text;
    for (int line = 1; line < location.line; ++line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    return text.substr(0, text.find_first_of("\r\n"));
}

std::string show_source(const Location& location) {
    const std::string_view text = line_at(location);
    std::string shown = fmt::format("{:5} | {}\n", location.line, excerpt(text, widest_line));
    const auto column = static_cast<std::size_t>(location.column);
    if (column == 0 || column > std::min(text.size(), widest_line)) return shown;
    const std::string_view word = text.substr(column - 1, widest_line);
    const std::size_t width = std::clamp<std::size_t>(word.find_first_of(" ,:]}"), 1, word.size());
    return shown + fmt::format("      | {}^{}\n", std::string(column - 1, ' '), std::string(width - 1, '~'));
}

}  // namespace

void Diagnostics::error(const Location& location, const Error& error, std::string_view details) {
    ++errors_;
    add(location, "error", error, details);
}

void Diagnostics::warning(const Location& location, const Error& warning, std::string_view details) {
    add(location, "warning", warning, details);
}

void Diagnostics::add(const Location& location, const char* severity, const Error& error, std::string_view details) {
    if (shown_.size() == most_shown) return;
    std::string place;
    if (location.file) {
        place = location.file->path.string() + ":";
        if (location.line > 0) place += fmt::format("{}:", location.line);
        if (location.column > 0) place += fmt::format("{}:", location.column);
        place += ' ';
    }
    const std::string heading = fmt::format("{}{}: {}\n", place, severity, excerpt(error.message, 1000));
    if (!shown_.insert(heading).second) return;
    text_ += heading;
    if (location.file && location.line > 0) text_ += show_source(location);
    text_ += details;
    // The eye cannot find these, and they are then the likeliest cause.
    const std::string_view line = line_at(location);
    const std::string lookalike = name_lookalike(error.message + std::string{line.substr(0, line.find('#'))});
    if (!lookalike.empty()) text_ += fmt::format("hint: {}\n", lookalike);
    if (!error.hint.empty()) text_ += fmt::format("hint: {}\n", excerpt(error.hint, 1000));
    if (shown_.size() == most_shown) text_ += "further messages are left out\n";
}

}  // namespace executor::model
