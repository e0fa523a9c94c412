#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "src/recording/event.hpp"
#include "src/support/line_socket.hpp"
#include "tools/model/model.hpp"

namespace executor::hil {

/// A system's program, started for one scenario, and the line to it. It is killed with this object. Threads: one.
class Program {
public:
    /// The program of that system: in the build folders around its file or this tool, or on the PATH.
    [[nodiscard]] static Result<std::filesystem::path> find(const model::System& system);
    /// Adds --rig to `command`. It may take long until the program is ready.
    [[nodiscard]] static Result<std::unique_ptr<Program>> start(std::vector<std::string> command);
    ~Program();

    /// Waits until it runs. Returns whether it was built from the files that `system` was read from.
    [[nodiscard]] Result<bool> await(const model::System& system);
    void tell(std::string_view lines);
    [[nodiscard]] Result<std::string_view> listen();
    /// For a name that it does not know, the error has only a hint.
    [[nodiscard]] Result<std::string> counter(std::string_view path);
    /// Of a live one.
    [[nodiscard]] Result<std::string> parameter(std::string_view name);
    [[nodiscard]] Result<std::uint64_t> checksum(std::string_view channel, const can::Frame& frame);
    [[nodiscard]] Result<std::vector<std::uint8_t>> key_for(std::span<const std::uint8_t> seed);
    /// Fails if it has ended.
    Result<void> check();
    /// Lets it stop, and returns its exit status. A signal's end is an error.
    [[nodiscard]] Result<int> finish();
    /// Adds the program's own first error to `what`.
    [[nodiscard]] Error explain(const std::string& what) const;
    /// The end of what it has printed.
    [[nodiscard]] std::string output() const;

private:
    Program(pid_t pid, UniqueFd socket, UniqueFd output)
        : pid_{pid}, socket_{std::move(socket)}, output_{std::move(output)} {}

    /// For an order whose answer is "is VALUE".
    [[nodiscard]] Result<std::string> ask(std::string_view order);
    [[nodiscard]] Error ended_early();

    pid_t pid_;
    LineSocket socket_;
    UniqueFd output_;
};

}  // namespace executor::hil
