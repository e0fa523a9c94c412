#include "can/codec/log/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "can/codec/log/fields.hpp"
#include "src/support/text.hpp"

namespace executor::can::logs {
namespace {

constexpr std::size_t block_size = 65536;

Error read_error(const std::string& path, int code) {
    return {fmt::format("cannot read the log '{}': {}", path, errno_text(code)),
            "check the path; `candump -L any > drive.log` records a log"};
}

Error too_large(const std::string& path) {
    return {fmt::format("the log '{}' is larger than the limit of {}", path, format_size(largest_file)),
            "check that it is a log, and split it"};
}

}  // namespace

Result<Source> Source::open(std::string path) {
    UniqueFd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status {};
    if (!fd || ::fstat(fd.get(), &status) != 0) return read_error(path, errno);
    if (S_ISDIR(status.st_mode)) return read_error(path, EISDIR);
    const auto size = static_cast<std::uint64_t>(S_ISREG(status.st_mode) ? status.st_size : 0);
    if (size > largest_file) return too_large(path);
    Source source{std::move(path), std::move(fd), size};
    if (!is_gzip_name(source.path_)) return source;
    source.gzip_ = {::gzdopen(::fcntl(source.fd_.get(), F_DUPFD_CLOEXEC, 0), "rb"), ::gzclose};
    if (!source.gzip_) return read_error(source.path_, errno);
    return source;
}

bool is_gzip_name(std::string_view path) noexcept {
    return path.size() > 3 && is_word(path.substr(path.size() - 3), ".gz");
}

std::uint64_t Source::stored_position() const noexcept {
    const auto offset = gzip_ ? ::gzoffset(gzip_.get()) : -1;
    return offset < 0 ? position() : static_cast<std::uint64_t>(offset);
}

Result<std::size_t> Source::read_block(char* block) {
    while (true) {
        const ssize_t got = ::read(fd_.get(), block, block_size);
        if (got >= 0) return static_cast<std::size_t>(got);
        if (errno != EINTR) return read_error(path_, errno);
    }
}

Result<std::size_t> Source::unpack_block(char* block) {
    const int got = ::gzread(gzip_.get(), block, block_size);
    int status = Z_OK;
    if (got <= 0) ::gzerror(gzip_.get(), &status);
    if (status == Z_ERRNO) return read_error(path_, errno);
    if (status != Z_OK) {
        return Error{fmt::format("{}: the packed data is {}", path_, status == Z_BUF_ERROR ? "cut short" : "damaged"),
                     "copy it again, if there is an original"};
    }
    if (const auto within = check_unpacked(bytes_read_, stored_position()); !within)
        return Error{fmt::format("{}: {}", path_, within.error().message), "if it is a log, unpack it with gunzip"};
    return static_cast<std::size_t>(got);
}

Result<void> check_unpacked(std::uint64_t unpacked, std::uint64_t stored) {
    if (unpacked <= unpacked_allowance + highest_compression * stored) return {};
    return Error{fmt::format("the log unpacks to more than the limit of {} plus {} times its size",
                             format_size(unpacked_allowance), highest_compression)};
}

Result<void> Source::fill(std::size_t count) {
    if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    while (end_ < count && !at_end_) {
        // The buffer grows with what arrives, not with what a damaged length promises.
        if (buffer_.size() < end_ + block_size) buffer_.resize(end_ + block_size);
        const auto got = gzip_ ? unpack_block(buffer_.data() + end_) : read_block(buffer_.data() + end_);
        EXECUTOR_TRY(got);
        end_ += *got;
        bytes_read_ += *got;
        at_end_ = *got == 0;
    }
    if (bytes_read_ > largest_file) return too_large(path_);
    return {};
}

}  // namespace executor::can::logs
