#include <sycl/sycl.hpp>

#include "tests/api/churn.hpp"

namespace executor::test {

void launch_on_sycl(void* queue, const Churn& churn) {
    static_cast<sycl::queue*>(queue)->parallel_for(churn.count,
                                                   [churn](sycl::id<1> i) { churn.to[i] = churn.of(churn.from[i]); });
}

std::future<void> churn_on_sycl(IGpuExecutor& gpu, const Churn& churn, const gpu::GpuTaskConfig& config) {
    return gpu.submit_kernel([churn](sycl::queue* queue) { launch_on_sycl(queue, churn); }, config);
}

}  // namespace executor::test
