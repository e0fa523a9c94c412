#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "can/codec/log/log_entry.hpp"
#include "src/support/output_file.hpp"

namespace executor::hil {

/// The latest frames of a scenario, two million at least, kept in nameless files until the verdict says whether their
/// log is wanted. Threads: one.
class FrameSpool {
public:
    void add(const can::LogEntry& entry);
    /// The time of the first frame that it has, if older ones are gone.
    [[nodiscard]] std::optional<Time> cut_at() const noexcept { return cut_at_; }
    /// As the text of `candump -L`.
    Result<void> copy_to(const OutputFile& output);
    /// Oldest first, as far as they can be read.
    void visit(const std::function<void(const can::LogEntry&)>& visit);

private:
    struct Half {
        std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{nullptr, std::fclose};
        std::size_t frames = 0;
        Time start{};
    };

    void spill();
    /// Gives `take` all the text, in blocks, until that returns an errno. Returns 0 or an errno.
    int read(const std::function<int(std::string_view)>& take);

    Half older_;
    Half newer_;
    std::string text_;  // the end of the newer half
    std::optional<Time> cut_at_;
    int failure_ = 0;  // an errno
};

}  // namespace executor::hil
