#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/support/text.hpp"

namespace executor::can::dbc {

/// A whole number in decimal or with 0x. A negative one gives its two's complement.
[[nodiscard]] std::optional<std::uint64_t> parse_bits(std::string_view text) noexcept;

/// One statement of a DBC file, as words, quoted strings and punctuation, read from left to right.
/// A read that does not match consumes nothing and makes ok() false.
class Statement {
public:
    struct Token {
        std::string_view text;
        bool quoted = false;
    };

    Statement(int line, std::vector<Token> tokens) : line_{line}, tokens_{std::move(tokens)} {}

    [[nodiscard]] int line() const noexcept { return line_; }
    [[nodiscard]] bool ok() const noexcept { return ok_; }
    [[nodiscard]] bool at_end() const noexcept { return next_ == tokens_.size() || peek(";"); }
    [[nodiscard]] bool at_string() const noexcept { return next_ < tokens_.size() && tokens_[next_].quoted; }
    [[nodiscard]] bool peek(std::string_view word) const noexcept {
        return next_ < tokens_.size() && !at_string() && tokens_[next_].text == word;
    }

    [[nodiscard]] bool contains(std::string_view word) const noexcept;

    bool accept(std::string_view word) noexcept;
    void expect(std::string_view word) noexcept { ok_ = accept(word) && ok_; }
    std::string_view word() noexcept { return take(false); }
    std::string_view string() noexcept { return take(true); }
    std::string_view word_or_string() noexcept { return take(at_string()); }

    template <class Number>
    Number number() noexcept {
        const auto value = parse_number<Number>(word());
        ok_ = ok_ && value.has_value();
        return value.value_or(Number{});
    }

private:
    std::string_view take(bool quoted) noexcept;

    int line_;
    std::vector<Token> tokens_;
    std::size_t next_ = 0;
    bool ok_ = true;
};

/// Cuts what decode_text() gave, which must outlive the result, at each keyword that starts a line or follows a
/// semicolon. A line that looks like a message or signal but lacks its keyword is a statement too.
[[nodiscard]] std::vector<Statement> split_statements(std::string_view text);

}  // namespace executor::can::dbc
