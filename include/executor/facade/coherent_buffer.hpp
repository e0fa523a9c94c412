#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <executor/core/time.hpp>

namespace executor {

namespace detail {
class Coherence;
class Placer;
}  // namespace detail

/// `write` may read too. `overwrite` sets every byte that anyone will read, so the old content is not fetched.
enum class BufferAccess { read, write, overwrite };

enum class CopyState {
    modified,   ///< the only valid copy, written since it was made
    exclusive,  ///< the only valid copy, not written since
    shared,     ///< one of several valid copies
    invalid,    ///< out of date, or not made yet
};

struct CoherentBufferConfig {
    /// How long a use waits for those that it conflicts with. The time of their transfers does not count.
    Duration timeout = std::chrono::milliseconds{10};
    /// A device that has the host's memory works on the host's copy. Otherwise it gets one of its own.
    bool map_shared_memory = true;
};

struct CoherentBufferStats {
    std::uint64_t uploads = 0;
    std::uint64_t downloads = 0;
    std::uint64_t peer_copies = 0;
    std::uint64_t timeouts = 0;
};

/// The host's use of a buffer, which lasts until this object and its copies go.
template <class T>
class HostView {
public:
    [[nodiscard]] T* data() const noexcept { return data_.get(); }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] T* begin() const noexcept { return data(); }
    [[nodiscard]] T* end() const noexcept { return data() + size_; }
    T& operator[](std::size_t index) const noexcept { return data()[index]; }

private:
    static_assert(std::is_trivially_copyable_v<T>, "a coherent buffer holds plain data");
    friend class CoherentBuffer;
    HostView(const std::shared_ptr<void>& data, std::size_t bytes)
        : data_{std::static_pointer_cast<T>(data)}, size_{bytes / sizeof(T)} {}

    std::shared_ptr<T> data_;
    std::size_t size_;
};

/// Memory that the host and the jobs of submit_auto can use, on any executor. Every use sees the last write, and data
/// moves only to a copy that is invalid. This is a handle: its copies, and the jobs that use it, keep the buffer alive.
/// Threads: any. Realtime: unsafe.
class CoherentBuffer {
public:
    /// It starts as zeros. Throws ExecutorError.
    explicit CoherentBuffer(std::size_t bytes, const CoherentBufferConfig& config = {});

    /// Each waits for conflicting uses, and fetches the content if it must. They throw ExecutorError: TimedOut, or
    /// DeviceError if the only valid copy is lost, after which overwrite() makes the buffer usable again.
    template <class T>
    [[nodiscard]] HostView<const T> read() const {
        return {open(BufferAccess::read), size()};
    }
    template <class T>
    [[nodiscard]] HostView<T> write() const {
        return {open(BufferAccess::write), size()};
    }
    template <class T>
    [[nodiscard]] HostView<T> overwrite() const {
        return {open(BufferAccess::overwrite), size()};
    }

    /// Fetches the content, and gives the devices their memory back. Waits and throws as write() does.
    void evict() const;

    [[nodiscard]] std::size_t size() const noexcept;
    /// Of the copy on that executor, or with no name, on the host.
    [[nodiscard]] CopyState state(const std::string& gpu_executor = {}) const;
    [[nodiscard]] CoherentBufferStats get_stats() const;

private:
    friend class detail::Placer;
    [[nodiscard]] std::shared_ptr<void> open(BufferAccess access) const;

    std::shared_ptr<detail::Coherence> coherence_;
};

struct BufferUse {
    CoherentBuffer buffer;
    BufferAccess access = BufferAccess::write;
};

}  // namespace executor
