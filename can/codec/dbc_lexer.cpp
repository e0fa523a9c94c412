#include "can/codec/dbc_lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace executor::can::dbc {
namespace {

constexpr std::string_view punctuation = ":|@(),[];";

bool is_keyword(std::string_view word) {
    constexpr std::array<std::string_view, 13> stems{"BO_", "SG_", "CM_", "BA_",     "VAL_",    "SIG_",    "BU_",
                                                     "EV_", "BS_", "NS_", "ENVVAR_", "SGTYPE_", "SIGTYPE_"};
    const bool upper_case = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
    return upper_case && word.ends_with('_') &&
           std::ranges::any_of(stems, [&](std::string_view stem) { return word.starts_with(stem); });
}

/// The length of the blank that `text` begins with, or 0. Joined and pasted files have BOMs and no-break spaces.
std::size_t blank_length(std::string_view text) {
    if (static_cast<unsigned char>(text[0]) <= ' ') return 1;
    for (const std::string_view blank : {"\xC2\xA0", "\xEF\xBB\xBF", "\xE3\x80\x80"}) {
        if (text.starts_with(blank)) return blank.size();
    }
    return 0;
}

/// The word or punctuation mark that `text` begins with.
std::string_view first_word(std::string_view text) {
    const auto is_mark = [](char c) { return c == '"' || punctuation.find(c) != std::string_view::npos; };
    std::size_t end = 0;
    while (end < text.size() && !is_mark(text[end]) && blank_length(text.substr(end)) == 0) ++end;
    return text.substr(0, std::max<std::size_t>(end, 1));
}

/// Whether a colon comes before the line or a string ends, as in a message or signal.
bool has_colon(std::string_view text) {
    const std::size_t found = text.substr(0, 200).find_first_of(":\"\n;");
    return found != std::string_view::npos && text[found] == ':';
}

class Splitter {
public:
    explicit Splitter(std::string_view text) : text_{text} {}

    std::vector<Statement> split() {
        while (at_ < text_.size()) {
            const std::string_view rest = text_.substr(at_);
            if (const std::size_t blank = blank_length(rest)) {
                may_start_ = may_start_ || rest[0] == '\n';
                skip(blank);
            } else if (rest.starts_with("//") || (may_start_ && rest[0] == '#')) {
                skip(std::min(rest.find('\n'), rest.size()));
            } else if (rest[0] == '"') {
                read_string();
            } else {
                read_word(rest);
            }
        }
        end_statement();
        return std::move(statements_);
    }

private:
    void skip(std::size_t count) {
        line_ += static_cast<int>(std::ranges::count(text_.substr(at_, count), '\n'));
        at_ += count;
    }

    void end_statement() {
        // A keyword on its own is an entry in the list under NS_.
        if (tokens_.size() > 1) statements_.emplace_back(first_line_, tokens_);
        tokens_.clear();
        first_line_ = line_;
    }

    void read_word(std::string_view rest) {
        const std::string_view word = first_word(rest);
        if (starts_statement(word, rest)) end_statement();
        tokens_.push_back({word, false});
        at_ += word.size();
        may_start_ = word == ";";
    }

    [[nodiscard]] bool starts_statement(std::string_view word, std::string_view rest) const {
        if (tokens_.empty()) return true;
        const std::string_view current = tokens_[0].text;
        if (word == "BO_" || word == "SG_") {
            // They also say what a comment or attribute is about.
            const bool awaited = (tokens_.size() == 1 && (current == "CM_" || current == "BA_DEF_")) ||
                                 (tokens_.size() == 2 && current == "BA_");
            return awaited ? may_start_ && has_colon(rest) : may_start_ || current == "BO_" || current == "SG_";
        }
        return may_start_ && (is_keyword(word) || (tokens_.size() > 3 && has_colon(rest.substr(word.size()))));
    }

    /// The next quote without a backslash. It is kept, or a file with none would be searched once for each line.
    std::size_t next_quote() {
        if (quote_ >= at_) return quote_;
        for (quote_ = at_; quote_ < text_.size() && text_[quote_] != '"';) quote_ += text_[quote_] == '\\' ? 2U : 1U;
        return quote_ = std::min(quote_, text_.size());
    }

    /// A string that does not end with `";` stops before the next statement, so a lost quote swallows nothing.
    void read_string() {
        ++at_;
        std::string_view content = text_.substr(at_, next_quote() - at_);
        const std::string_view after = trim(text_.substr(std::min(quote_ + 1, text_.size()), 8));
        const bool is_sound = after.starts_with(';') && !tokens_.empty() && tokens_[0].text == "CM_";
        for (std::size_t end = content.find('\n'); !is_sound && end != std::string_view::npos;
             end = content.find('\n', end + 1)) {
            const std::string_view next_line = text_.substr(at_ + end + 1, 40);
            if (is_keyword(first_word(trim(next_line.substr(0, next_line.find('\n'))))))
                content = content.substr(0, end);
        }
        tokens_.push_back({content, true});
        skip(content.size());
        if (at_ == quote_) ++at_;
        may_start_ = false;
    }

    std::string_view text_;
    std::size_t at_ = 0;
    std::size_t quote_ = 0;
    int line_ = 1;
    int first_line_ = 1;
    bool may_start_ = true;
    std::vector<Statement::Token> tokens_;
    std::vector<Statement> statements_;
};

}  // namespace

std::optional<std::uint64_t> parse_bits(std::string_view text) noexcept {
    if (text.starts_with('-')) {
        const auto value = parse_number<std::int64_t>(text);
        return value ? std::optional{static_cast<std::uint64_t>(*value)} : std::nullopt;
    }
    if (!text.starts_with("0x") && !text.starts_with("0X")) return parse_number<std::uint64_t>(text);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

bool Statement::contains(std::string_view word) const noexcept {
    return std::ranges::any_of(tokens_, [&](const Token& token) { return !token.quoted && token.text == word; });
}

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

std::vector<Statement> split_statements(std::string_view text) { return Splitter{text}.split(); }

}  // namespace executor::can::dbc
