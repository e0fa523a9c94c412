#include "can/codec/log/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "can/codec/log/limits.hpp"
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
    return Source{std::move(path), std::move(fd), size};
}

Result<void> Source::fill(std::size_t count) {
    if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    while (end_ < count && !at_end_) {
        // The buffer grows with what arrives, not with what a damaged length promises.
        if (buffer_.size() < end_ + block_size) buffer_.resize(end_ + block_size);
        const ssize_t got = ::read(fd_.get(), buffer_.data() + end_, block_size);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return read_error(path_, errno);
        end_ += static_cast<std::size_t>(got);
        bytes_read_ += static_cast<std::size_t>(got);
        at_end_ = got == 0;
    }
    if (bytes_read_ > largest_file) return too_large(path_);
    return {};
}

}  // namespace executor::can::logs
