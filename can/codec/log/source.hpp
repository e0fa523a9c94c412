#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "src/core/result.hpp"
#include "src/support/unique_fd.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace executor::can::logs {

/// The bytes of a file or pipe, through a window that only moves forward. One whose name ends in .gz is unpacked.
/// Threads: one at a time. Realtime: unsafe.
class Source {
public:
    [[nodiscard]] static Result<Source> open(std::string path);

    /// The bytes from position() on: `count` or more, unless the file ends first. Valid until the next call.
    [[nodiscard]] Result<std::string_view> peek(std::size_t count) {
        if (end_ - begin_ < count) EXECUTOR_TRY(fill(count));
        return std::string_view{buffer_.data() + begin_, end_ - begin_};
    }

    /// Moves past bytes that peek() has shown.
    void skip(std::size_t count) noexcept { begin_ += count; }

    [[nodiscard]] const std::string& path() const noexcept { return path_; }
    [[nodiscard]] std::uint64_t position() const noexcept { return bytes_read_ - (end_ - begin_); }
    /// The same in the file as it is stored.
    [[nodiscard]] std::uint64_t stored_position() const noexcept;
    /// As it is stored. Zero for a pipe.
    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

private:
    Source(std::string path, UniqueFd fd, std::uint64_t size)
        : path_{std::move(path)}, fd_{std::move(fd)}, size_{size} {}
    Result<void> fill(std::size_t count);
    Result<std::size_t> read_block(char* block);
    Result<std::size_t> unpack_block(char* block);

    std::string path_;
    UniqueFd fd_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_{nullptr, nullptr};
    std::uint64_t size_;
    std::uint64_t bytes_read_ = 0;
    std::string buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    bool at_end_ = false;
};

[[nodiscard]] bool is_gzip_name(std::string_view path) noexcept;

/// Refuses a file that unpacks to far more than any log does.
Result<void> check_unpacked(std::uint64_t unpacked, std::uint64_t stored);

}  // namespace executor::can::logs
