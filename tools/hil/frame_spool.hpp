#pragma once

#include <cstdio>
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

private:
    struct Half {
        std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{nullptr, std::fclose};
        std::size_t frames = 0;
        Time start{};
    };

    void spill();

    Half older_;
    Half newer_;
    std::string text_;  // the end of the newer half
    std::optional<Time> cut_at_;
    int failure_ = 0;  // an errno
};

}  // namespace executor::hil
