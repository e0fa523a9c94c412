#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/iceoryx/broker.hpp"

namespace executor::ipc {

/// Looks at what other processes publish. It only polls, and so takes no lock that its death would leave taken.
/// Threads: one. Realtime: unsafe.
class Viewer {
public:
    /// `header` is null if the sample has none.
    using Visit = std::function<void(std::span<const std::byte> payload, const SampleHeader* header)>;

    /// Needs a running RouDi.
    [[nodiscard]] static Result<std::unique_ptr<Viewer>> join();
    /// Gives up on a RouDi that does not answer.
    ~Viewer();

    /// Those that offer their status.
    [[nodiscard]] Result<std::vector<std::string>> systems();
    /// Ends the subscription before. `queue` samples can wait.
    Result<void> subscribe(const std::array<std::string, 3>& service, std::size_t queue);
    /// Shows the oldest sample that waits. Returns whether there was one.
    bool take(const Visit& visit);

private:
    struct Parts;

    explicit Viewer(std::shared_ptr<Parts> parts) : parts_{std::move(parts)} {}

    std::shared_ptr<Parts> parts_;
};

}  // namespace executor::ipc
