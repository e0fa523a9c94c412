#include "can/codec/dbc_lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace executor::can::dbc {
namespace {

constexpr std::string_view punctuation = ":|@(),[];";
constexpr std::string_view word_ends = ":|@(),[];\" \t\r\n";

bool is_keyword(std::string_view word) {
    constexpr std::array<std::string_view, 11> stems{"BO_", "SG_", "CM_", "BA_", "VAL_",   "SIG_",
                                                     "BU_", "EV_", "BS_", "NS_", "ENVVAR_"};
    const bool upper_case = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
    return upper_case && std::ranges::any_of(stems, [&](std::string_view stem) { return word.starts_with(stem); });
}

/// Whether `line` can only be a definition, and not a line of a comment's prose.
bool starts_definition(std::string_view line) {
    constexpr std::array<std::string_view, 7> starts{"BO_ ",    "SG_ ",  "CM_ ",         "BA_ ",
                                                     "BA_DEF_", "VAL_ ", "SIG_VALTYPE_ "};
    line = trim(line.substr(0, 40));
    return std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
}

/// The position of the quote that closes the string at `begin`. One that is never closed ends before the next
/// definition, so that it cannot swallow the rest of the file.
std::size_t string_end(std::string_view text, std::size_t begin) {
    for (std::size_t i = begin; i < text.size(); ++i) {
        if (text[i] == '"') return i;
        if (text[i] == '\n' && starts_definition(text.substr(i + 1, text.substr(i + 1, 40).find('\n')))) return i;
        if (text.substr(i).starts_with("\\\"")) ++i;
    }
    return text.size();
}

}  // namespace

bool Statement::accept(std::string_view word) noexcept {
    if (!peek(word)) return false;
    ++next_;
    return true;
}

std::string_view Statement::take(bool quoted) noexcept {
    if (next_ < tokens_.size() && tokens_[next_].quoted == quoted) return tokens_[next_++].text;
    ok_ = false;
    return {};
}

std::vector<Statement> split_statements(std::string_view text) {
    std::vector<Statement> statements;
    std::vector<Statement::Token> tokens;
    int line = 1;
    int first_line = 1;
    bool may_start = true;
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        if (c == ' ' || c == '\t') {
            ++at;
        } else if (c == '\n' || c == '\r') {
            may_start = true;
            at += text.substr(at).starts_with("\r\n") ? 2U : 1U;
            ++line;
        } else if (may_start && text.substr(at).starts_with("//")) {
            at = std::min(text.find_first_of("\r\n", at), text.size());
        } else if (c == '"') {
            const std::size_t end = string_end(text, at + 1);
            tokens.push_back({text.substr(at + 1, end - at - 1), true});
            line += static_cast<int>(std::ranges::count(tokens.back().text, '\n'));
            at = end + static_cast<std::size_t>(text.substr(end).starts_with('"'));
            may_start = false;
        } else {
            const bool single = punctuation.find(c) != std::string_view::npos;
            const std::string_view word = text.substr(at, single ? 1 : text.find_first_of(word_ends, at) - at);
            if (may_start && is_keyword(word)) {
                if (!tokens.empty()) statements.emplace_back(first_line, std::exchange(tokens, {}));
                first_line = line;
            }
            tokens.push_back({word, false});
            at += word.size();
            may_start = c == ';';
        }
    }
    if (!tokens.empty()) statements.emplace_back(first_line, std::move(tokens));
    return statements;
}

}  // namespace executor::can::dbc
