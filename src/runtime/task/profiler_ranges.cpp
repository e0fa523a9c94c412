#include "src/runtime/task/profiler_ranges.hpp"

#include <cstdlib>

#ifdef EXECUTOR_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace executor::runtime {

#ifdef EXECUTOR_HAS_NVTX
bool ProfilerRanges::are_wanted() {
    return std::getenv("NVTX_INJECTION64_PATH") != nullptr;  // NOLINT(*-mt-unsafe): no thread changes it by now
}

ProfilerRanges::ProfilerRanges(std::string_view name) : name_{name} {
    static auto* const domain = nvtxDomainCreateA("executor");  // this loads the profiler's library
    domain_ = domain;
}

std::uint64_t ProfilerRanges::begin() const noexcept {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = sizeof attributes;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name_.c_str();
    return nvtxDomainRangeStartEx(static_cast<nvtxDomainHandle_t>(domain_), &attributes);
}

void ProfilerRanges::end(std::uint64_t range) const noexcept {
    nvtxDomainRangeEnd(static_cast<nvtxDomainHandle_t>(domain_), range);
}
#else
// NOLINTBEGIN(*-to-static): none is ever made
bool ProfilerRanges::are_wanted() { return false; }
ProfilerRanges::ProfilerRanges(std::string_view name) : name_{name} {}
std::uint64_t ProfilerRanges::begin() const noexcept { return 0; }
void ProfilerRanges::end(std::uint64_t /*range*/) const noexcept {}
// NOLINTEND(*-to-static)
#endif

}  // namespace executor::runtime
