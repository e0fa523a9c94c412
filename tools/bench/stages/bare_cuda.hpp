#pragma once

#include <cstdint>
#include <functional>
#include <memory>

struct CUstream_st;

/// The variants' work with no executor, each as fast as its method goes. Failures throw std::runtime_error. Threads:
/// one.
namespace executor::bench {

class IBaseline {
public:
    virtual ~IBaseline() = default;
    /// Makes the input. It is not timed, as the writing task is not.
    virtual void prepare(std::uint32_t /*question*/) {}
    /// From input ready to result seen.
    virtual void run(std::uint32_t question) = 0;
    /// What can wait until the result is out.
    virtual void follow_up() {}
};

/// Queued as a graph: a gate that fetches the input, the kernel, and one that writes the result and then a flag.
[[nodiscard]] std::unique_ptr<IBaseline> make_bare_graph();
/// The same for a payload of one word only: the doorbell is the input, and the flag the result.
[[nodiscard]] std::unique_ptr<IBaseline> make_tight_graph();
/// A copy in, the kernel, a copy out and a stream sync, with pinned memory.
[[nodiscard]] std::unique_ptr<IBaseline> make_usual_tiny();
/// A kernel that polls a doorbell and then reads 512 bytes. The flag holds the result.
[[nodiscard]] std::unique_ptr<IBaseline> make_bare_mailbox();
/// A copy of an image from pageable memory, the kernel, a copy out and a stream sync.
[[nodiscard]] std::unique_ptr<IBaseline> make_pageable_copy();
/// The kernel reads the image in pinned memory; then a copy out and a stream sync.
[[nodiscard]] std::unique_ptr<IBaseline> make_pinned_in_place();

/// Launches several waves of blocks that fill every SM, each for 350 us.
using Background = std::function<void(CUstream_st*)>;
[[nodiscard]] Background make_computing_background();
/// These also take the memory's bandwidth.
[[nodiscard]] Background make_streaming_background();

}  // namespace executor::bench
