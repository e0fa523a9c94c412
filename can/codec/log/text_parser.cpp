#include "can/codec/log/text_parser.hpp"

#include <fmt/core.h>

#include "can/codec/log/frames.hpp"
#include "can/codec/log/source.hpp"
#include "src/support/text.hpp"

namespace executor::can::logs {
namespace {

/// The size of `text` if it has none. It looks at a piece at a time, since a file may lack either character.
std::size_t find_line_end(std::string_view text, std::size_t from) noexcept {
    constexpr std::size_t piece_size = 256;
    for (; from < text.size(); from += piece_size) {
        const std::string_view piece = text.substr(from, piece_size);
        const std::size_t feed = piece.find('\n');
        const std::size_t end = std::min(feed, piece.substr(0, feed).find('\r'));
        if (end != std::string_view::npos) return from + end;
    }
    return text.size();
}

/// An error's quote of a line, which may be binary.
std::string quoted(std::string_view line) {
    std::string text = excerpt(line);
    std::ranges::replace_if(
        text, [](unsigned char c) { return c > 0x7F; }, '?');
    return text;
}

}  // namespace

std::string TextParser::position(const Source& source) const { return fmt::format("{}:{}", source.path(), line_); }

Result<std::optional<std::string_view>> TextParser::next_line(Source& source) {
    for (std::size_t searched = 0;;) {
        const auto bytes = source.peek(searched + 1);
        EXECUTOR_TRY(bytes);
        if (bytes->empty()) return std::nullopt;
        if (std::exchange(ending_, '\0') == '\r' && bytes->front() == '\n') {
            source.skip(1);
            continue;
        }
        const std::size_t end = find_line_end(*bytes, searched);
        if (end > longest_line) {
            ++line_;
            return Error{fmt::format("{}: the line is longer than {}", position(source), format_size(longest_line)),
                         std::string{hint_}};
        }
        if (end < bytes->size() || bytes->size() == searched) {
            if (end < bytes->size()) ending_ = (*bytes)[end];
            source.skip(std::min(end + 1, bytes->size()));
            ++line_;
            return bytes->substr(0, end);
        }
        searched = end;
    }
}

Result<bool> TextParser::next(Source& source, LogEntry& entry) {
    if (line_ == 0) {
        const auto opening = source.peek(1);
        EXECUTOR_TRY(opening);
        if (opening->starts_with("\x1F\x8B"))
            return Error{source.path() + ": it is packed with gzip", "add .gz to its name, or unpack it with gunzip"};
        preview(*opening);
    }
    while (true) {
        const auto line = next_line(source);
        EXECUTOR_TRY(line);
        if (!*line) return false;
        const std::string_view text = trim(without_bom(**line));
        if (text.empty()) continue;
        if (line_ == 1 && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))) {
            return Error{position(source) + ": the text is UTF-16", "convert it: iconv -f UTF-16 -t UTF-8"};
        }
        const auto is_frame = parse(text, entry);
        if (!is_frame) {
            const Error& error = is_frame.error();
            const bool is_cut = may_be_cut() && line_ > 1;
            const std::string_view hint = is_cut ? "the log ends in this line, so it was probably cut short" : hint_;
            return Error{fmt::format("{}: cannot read '{}': {}", position(source), quoted(text), error.message),
                         error.hint.empty() ? std::string{hint} : error.hint};
        }
        if (*is_frame) return true;
        entry = {};
    }
}

Result<void> TextParser::parse_data(Fields& fields, std::size_t count, unsigned base, Frame& frame) const {
    for (std::size_t i = 0; i < count; ++i) {
        const std::string_view field = fields.next();
        const auto byte = parse_unsigned(field, base, 255);
        const bool is_half = base == 16 && field.size() == 1 && may_be_cut() && fields.at_end();
        if (!byte || is_half) return Error{fmt::format("byte {} of its {} is missing or no byte", i + 1, count)};
        frame.data[i] = static_cast<std::uint8_t>(*byte);
    }
    frame.length = fd_lengths[length_code(count)];
    return {};
}

}  // namespace executor::can::logs
