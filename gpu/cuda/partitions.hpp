#pragma once

#include <memory>
#include <span>
#include <vector>

#include "src/core/result.hpp"

namespace executor::gpu::cuda {

/// A device's SMs, split between green contexts. Partition 0 has those that no one has reserved.
/// Threads: set-up, and any for push() and pop(). Realtime: unsafe.
class Partitions {
public:
    [[nodiscard]] static bool is_supported();
    /// Partition 1 gets at least `wanted[0]` SMs, and so on. The device's primary context must be current.
    [[nodiscard]] static Result<std::unique_ptr<Partitions>> create(int device, std::span<const unsigned> wanted);

    Partitions(const Partitions&) = delete;
    Partitions& operator=(const Partitions&) = delete;
    /// After the streams that were created in them.
    ~Partitions();

    /// Until pop(), the calling thread's new streams and its default stream are in this partition.
    void push(std::size_t partition) const noexcept;
    static void pop() noexcept;

    /// The SMs of each.
    [[nodiscard]] std::vector<unsigned> sizes() const;

private:
    struct Partition;
    Partitions();

    std::vector<Partition> partitions_;
};

}  // namespace executor::gpu::cuda
