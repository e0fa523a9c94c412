#include "src/support/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "src/support/text.hpp"
#include "src/support/unique_fd.hpp"

namespace executor {

Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
    const auto failure = [&](const std::string& why) {
        return Error{fmt::format("cannot read '{}': {}", path.string(), why), "check the path and its permissions"};
    };
    const UniqueFd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!fd) return failure(errno_text(errno));
    std::string bytes;
    std::array<char, 65536> block{};
    while (bytes.size() <= limit) {
        const ssize_t count = ::read(fd.get(), block.data(), block.size());
        if (count == 0) return bytes;
        if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
        if (count < 0 && errno != EINTR) return failure(errno_text(errno));
    }
    return failure("it is larger than the limit of " + format_size(limit));
}

int write_all(int fd, std::string_view bytes) noexcept {
    while (!bytes.empty()) {
        const ssize_t count = ::write(fd, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return 0;
}

Error write_error(const std::filesystem::path& path, int code) {
    return {fmt::format("cannot write '{}': {}", path.string(), errno_text(code)),
            code == ENOSPC ? "free some space, or write to another disk"
                           : "name a file in a folder that exists and that you may write to"};
}

}  // namespace executor
