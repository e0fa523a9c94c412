#pragma once

#include <sched.h>

#include <vector>

/// Where and how soon the calling thread runs. These are hints: a refusal changes nothing.
/// Threads: any. Realtime: unsafe.
namespace executor::rt {

/// The thread's cores, less `avoided`.
[[nodiscard]] std::vector<int> cores_other_than(const std::vector<int>& avoided);

/// An empty list changes nothing.
void move_to(const std::vector<int>& cores) noexcept;

/// Moves the thread for a while, so that the threads and processes that it starts have those cores.
class OnCores {
public:
    explicit OnCores(const std::vector<int>& cores) noexcept;
    OnCores(const OnCores&) = delete;
    OnCores& operator=(const OnCores&) = delete;
    ~OnCores();

private:
    cpu_set_t before_{};
};

/// From Linux 6.12 on, an ordinary thread then runs ahead of others that wake with it. Its share stays the same.
void ask_for_short_slice() noexcept;

}  // namespace executor::rt
