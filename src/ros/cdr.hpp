#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

/// Plain little-endian CDR, in which ROS 2 sends and stores a message. Threads: one at a time. Realtime: unsafe.
namespace executor::ros {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view cdr_header{"\0\1\0\0", 4};

class CdrWriter {
public:
    /// Replaces what `bytes` holds.
    explicit CdrWriter(std::string& bytes) : bytes_{bytes} { bytes_ = cdr_header; }

    /// `count` numbers of `size` bytes each.
    void put(const void* numbers, std::size_t size, std::size_t count) {
        if (count == 0) return;
        if (const std::size_t over = (bytes_.size() - cdr_header.size()) & (size - 1)) bytes_.append(size - over, '\0');
        bytes_.append(static_cast<const char*>(numbers), size * count);
    }

    template <class Number>
    void put(Number number) {
        put(&number, sizeof number, 1);
    }

    void put_text(std::string_view text) {
        put(static_cast<std::uint32_t>(text.size() + 1));
        bytes_.append(text).push_back('\0');
    }

private:
    std::string& bytes_;
};

/// Gives zeros once it has failed, so one check at the end is enough.
class CdrReader {
public:
    explicit CdrReader(std::string_view bytes) noexcept : bytes_{bytes}, has_failed_{!is_plain()} {}

    [[nodiscard]] bool is_plain() const noexcept {
        return bytes_.size() >= cdr_header.size() && bytes_.starts_with(cdr_header.substr(0, 2));
    }
    [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }

    void get(void* numbers, std::size_t size, std::size_t count) noexcept {
        const std::string_view taken = take(size, count);
        if (!taken.empty()) std::memcpy(numbers, taken.data(), taken.size());
    }

    template <class Number>
    [[nodiscard]] Number get() noexcept {
        Number number{};
        get(&number, sizeof number, 1);
        return number;
    }

    [[nodiscard]] bool get_bool() noexcept { return get<std::uint8_t>() != 0; }

    [[nodiscard]] std::string_view get_text() noexcept {
        const std::string_view text = take(1, get<std::uint32_t>());
        return text.substr(0, text.size() - 1);
    }

    /// Of a sequence. One above `most` is a failure.
    [[nodiscard]] std::uint32_t get_count(std::size_t most) noexcept {
        const auto count = get<std::uint32_t>();
        has_failed_ = has_failed_ || count > most;
        return has_failed_ ? 0 : count;
    }

    /// Whether all that was asked for was there, and no more than padding is left.
    [[nodiscard]] bool is_whole() const noexcept { return !has_failed_ && bytes_.size() - position_ < 4; }

private:
    std::string_view take(std::size_t size, std::size_t count) noexcept {
        const std::size_t start = position_ + ((cdr_header.size() - position_) & (size - 1));
        if (count == 0) return {};
        has_failed_ = has_failed_ || start + size * count > bytes_.size();
        if (has_failed_) return {};
        position_ = start + size * count;
        return bytes_.substr(start, size * count);
    }

    std::string_view bytes_;
    std::size_t position_ = cdr_header.size();
    bool has_failed_;
};

}  // namespace executor::ros
