#pragma once

#include <optional>

#include "can/codec/log/fields.hpp"
#include "can/codec/log/format.hpp"

namespace executor::can::logs {

/// Finds the lines of a text log, whether they end in LF, CRLF or CR, and names the one that is damaged.
/// Threads: one at a time. Realtime: unsafe.
class TextParser : public IParser {
public:
    Result<bool> next(Source& source, LogEntry& entry) final;
    [[nodiscard]] std::string position(const Source& source) const final;

protected:
    /// `hint` says what a line of this format looks like.
    explicit TextParser(std::string_view hint) noexcept : hint_{hint} {}

    /// `line` is trimmed and not empty. Returns whether it is a frame. An error says only what is wrong with it.
    virtual Result<bool> parse(std::string_view line, LogEntry& entry) = 0;

    /// Shows the file's first block, before any line is parsed.
    virtual void preview(std::string_view /*opening*/) {}

    /// Whether the file ends in this line, with no line end.
    [[nodiscard]] bool may_be_cut() const noexcept { return ending_ == '\0'; }

    /// Reads `count` fields, which are at most 64, as the frame's data. An FD frame is padded as on the wire.
    Result<void> parse_data(Fields& fields, std::size_t count, unsigned base, Frame& frame) const;

private:
    Result<std::optional<std::string_view>> next_line(Source& source);

    std::string_view hint_;
    std::uint64_t line_ = 0;
    char ending_ = '\n';
};

}  // namespace executor::can::logs
