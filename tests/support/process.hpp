#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

/// Skips the test if `obstacle`, a string, says why.
#define SKIP_IF(obstacle) \
    if (const std::string why = (obstacle); !why.empty()) GTEST_SKIP() << why

namespace executor::test {

struct Finished {
    int status = 0;  ///< the exit status, or minus the signal that ended it
    std::string output;
};

/// A child whose standard output and error go to one file. It is killed with this object.
class Process {
public:
    /// `prepare` runs in the child, before the program does.
    explicit Process(std::vector<std::string> command, const std::function<void()>& prepare = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Returns false if the text has not come after a generous time.
    [[nodiscard]] bool prints(const std::string& text) const;
    void signal(int number) const;
    Finished wait();

private:
    TempDir folder_;
    pid_t pid_ = -1;
};

[[nodiscard]] Finished run(std::vector<std::string> command, const std::function<void()>& prepare = {});

/// Polls for up to half a minute: long enough that only a hang, and no slow machine, fails it.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// Why a test that runs RouDi must be skipped here, or nothing.
[[nodiscard]] std::string iceoryx_obstacle();

}  // namespace executor::test
