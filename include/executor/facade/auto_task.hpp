#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <executor/core/time.hpp>
#include <executor/gpu/detail/work.hpp>

namespace executor {

/// Describes a job that has a CPU form and a GPU form.
struct AutoTaskConfig {
    std::string name{};          ///< jobs of one name and a like size are expected to take as long as each other
    std::size_t size_bytes = 0;  ///< or any other measure that grows with the work
    std::string gpu_executor{};  ///< empty: the first that is running and can take the GPU form
    gpu::GpuTaskConfig gpu_config{};
};

namespace detail {

struct Timings;

/// Travels with a job, and times it from its submission until its callable is destroyed, which is when it is done.
class Trial {
public:
    Trial(std::shared_ptr<Timings> timings, bool on_gpu) noexcept;
    Trial(Trial&&) noexcept = default;
    ~Trial();
    /// Without this, the run does not count as a success.
    void ran() noexcept { ran_ = true; }

private:
    std::shared_ptr<Timings> timings_;
    Time submitted_;
    bool on_gpu_;
    bool ran_ = false;
};

}  // namespace detail
}  // namespace executor
