#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/core/clock.hpp"
#include "src/support/unique_fd.hpp"

namespace executor {

/// Lines of text both ways over a stream socket. Threads: one. Realtime: unsafe.
class LineSocket {
public:
    /// A longer one closes it.
    static constexpr std::size_t longest_line = std::size_t{1} << 20U;

    explicit LineSocket(UniqueFd socket) noexcept : socket_{std::move(socket)} {}

    /// The next line, valid until the next call. Nothing at `deadline`, which is monotonic, or once it is closed.
    [[nodiscard]] std::optional<std::string_view> read(Time deadline);
    /// Keeps reading meanwhile, so that two who both write cannot block each other. Gives up at `deadline`.
    void write(std::string_view text, Time deadline);
    /// The other end then reads no more.
    void hang_up() const noexcept;
    [[nodiscard]] bool is_closed() const noexcept { return is_closed_; }

private:
    /// Returns whether anything came.
    bool fill();
    void wait(short events, Time deadline) const;

    UniqueFd socket_;
    std::string buffer_;
    std::size_t taken_ = 0;
    bool is_closed_ = false;
};

}  // namespace executor
