#include "tools/gen/cpp_text.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <cmath>
#include <utility>

namespace executor::gen {
namespace {

// Generated names are public. A word may join these lists only if code that uses it as a name cannot compile.
constexpr std::string_view reserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl"
    " concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default"
    " delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t"
    " while xor xor_eq std executor gen errno linux unix stdin stdout stderr assert offsetof math_errhandling"
    " NULL EOF NAN INFINITY BUFSIZ WEOF ";

constexpr std::string_view macros =
#include "macro_names.inc"
    ;

constexpr std::string_view globals =
#include "global_names.inc"
    ;

constexpr std::string_view reserved_in_opencl =
    " global local constant kernel generic half uchar ushort uint ulong restrict read_only write_only read_write pipe ";

bool listed(std::string_view words, const std::string& word) {
    return words.find(" " + word + " ") != std::string_view::npos;
}
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string identifier(std::string_view name) {
    std::string text;
    for (const char c : name) text += is_upper(c) || is_lower(c) || is_digit(c) ? c : '_';
    if (text.empty() || is_digit(text[0]) || text[0] == '_') text.insert(0, "n");
    return listed(reserved, text) || listed(macros, text) ? text + "_" : text;
}

std::string portable_identifier(std::string_view name) {
    const std::string text = identifier(name);
    return listed(reserved_in_opencl, text) ? text + "_" : text;
}

std::string type_identifier(std::string_view name) {
    const std::string text = portable_identifier(name);
    return listed(globals, text) ? text + "_" : text;
}

std::string snake_case(std::string_view name) {
    std::string text;
    bool gap = false;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const char c = name[i];
        if (!is_upper(c) && !is_lower(c) && !is_digit(c)) {
            gap = true;
            continue;
        }
        // A word starts at the W of "LeadWarning", "ABSWarning" and "Abs2Warning".
        const bool starts_word =
            is_upper(c) && i > 0 && (is_lower(name[i - 1]) || (i + 1 < name.size() && is_lower(name[i + 1])));
        if ((std::exchange(gap, false) || starts_word) && !text.empty()) text += '_';
        text += static_cast<char>(std::tolower(c));
    }
    return text;
}

std::string Scope::claim(std::string_view name) {
    std::string text = identifier(name);
    while (!taken_.insert(text).second) text += '_';
    return text;
}

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) {
            literal += {'\\', c};
        } else if (c == '\n') {
            literal += "\\n";
        } else {
            literal += c >= ' ' && c <= '~' ? std::string{c} : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        }
    }
    return literal + "\"";
}

std::string double_literal(double value) {
    const std::string text = fmt::format("{}", std::isfinite(value) ? value : 0.0);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string duration_literal(Duration duration) {
    auto count = duration.count();
    constexpr std::array units{"ns", "us", "ms", "s"};
    std::size_t unit = 0;
    for (; unit + 1 < units.size() && count % 1000 == 0; ++unit) count /= 1000;
    return fmt::format("{}{}", count, units[unit]);
}

std::string comment_text(std::string_view text) {
    std::string safe;
    for (const char c : text.substr(0, 100)) {
        if (c >= ' ' && c <= '~' && c != '\\' && c != '?') safe += c;
    }
    return safe;
}

}  // namespace executor::gen
