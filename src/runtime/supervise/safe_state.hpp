#pragma once

#include <filesystem>
#include <memory>

#include "src/runtime/dataflow/dataflow.hpp"

/// For the end that no handler sees, such as `kill -9`. Threads: the one that runs the system. Realtime: unsafe.
namespace executor::runtime {

/// A file that always holds the next counter of each transmitted message. It is removed with this object, so one that
/// is left tells of a run that did not stop. It must outlive the channels' sending.
class SafeState {
public:
    [[nodiscard]] static Result<std::unique_ptr<SafeState>> create(const std::filesystem::path& path,
                                                                   Dataflow& dataflow);
    SafeState(const SafeState&) = delete;
    SafeState& operator=(const SafeState&) = delete;
    ~SafeState();

private:
    SafeState(std::filesystem::path path, std::span<std::byte> pages) : path_{std::move(path)}, pages_{pages} {}

    std::filesystem::path path_;
    std::span<std::byte> pages_;
};

/// Sends every substitute for the run that left `options.safe_state`, and removes that. Returns how many.
[[nodiscard]] Result<std::size_t> send_owed_substitutes(const Options& options);

}  // namespace executor::runtime
