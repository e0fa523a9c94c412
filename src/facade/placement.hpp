#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <executor/facade/auto_task.hpp>

namespace executor::detail {

/// Chooses between the CPU and a GPU, from how long like jobs have taken on each. Threads: any. Realtime: unsafe.
class Placement {
public:
    struct Choice {
        bool on_gpu;
        Trial trial;
    };

    [[nodiscard]] Choice choose(const std::string& job, std::size_t size, const std::string& gpu);

private:
    static constexpr std::size_t most_kinds = 4096;

    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Timings>> kinds_;
};

}  // namespace executor::detail
