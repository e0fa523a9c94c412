#include <fmt/format.h>
#include <sys/mman.h>

#include "gpu/backends.hpp"
#include "src/iceoryx/broker.hpp"
#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/doctor/finding.hpp"

namespace executor::ctl {
namespace {

/// Locks that much address space, which takes no memory.
bool can_lock(std::uint64_t bytes) {
    void* const range = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return false;
    const bool is_locked = ::mlock2(range, bytes, MLOCK_ONFAULT) == 0;
    ::munmap(range, bytes);
    return is_locked;
}

void check_iceoryx(const analysis::Memory& memory, const model::System& system, Findings& findings) {
    using enum Finding::Weight;
    if (ipc::roudi_is_running()) {
        if (ipc::system_is_running(system.name))
            return findings.push_back({advice, "RouDi",
                                       "this system is running already, so a second copy would be refused",
                                       "executor-ctl top " + system.name});
        const auto visitor = ipc::Broker::visit();
        if (!visitor) return findings.push_back({problem, "RouDi", visitor.error().message, visitor.error().hint});
        return findings.push_back({ok, "RouDi", "one is running and answers; the system checks its pools as it joins"});
    }
    if (system.only_joins_roudi) {
        return findings.push_back({problem, "RouDi", "none is running, and this system only joins one",
                                   "iox-roudi -m off -x minor -c roudi.toml  # from `executor-gen check --roudi`"});
    }
    findings.push_back({ok, "RouDi", "none is running, so the system runs its own"});
    const Result<void> embeddable = ipc::check_embedding(memory.pools, system.group);
    findings.push_back(embeddable
                           ? Finding{ok, "/dev/shm", fmt::format("there is room for {}", format_size(memory.shared))}
                           : Finding{problem, "/dev/shm", embeddable.error().message, embeddable.error().hint});
}

}  // namespace

void check_memory(const analysis::Memory& memory, const model::System& system, Findings& findings) {
    using enum Finding::Weight;
    const std::string size = format_size(memory.lock_limit);
    findings.push_back(can_lock(memory.lock_limit)
                           ? Finding{ok, "memory lock", size + " can be locked"}
                           : Finding{problem, "memory lock", size + " cannot be locked",
                                     "echo \"$USER - memlock unlimited\" | sudo tee -a "
                                     "/etc/security/limits.d/executor.conf  # and log in again"});
    if (!memory.pools.empty()) check_iceoryx(memory, system, findings);
}

void check_gpus(const model::System& system, Findings& findings) {
    using enum Finding::Weight;
    for (const model::Gpu& gpu : system.gpus) {
        Finding finding{problem, "gpu " + gpu.name, ""};
        for (const gpu::GpuBackend backend : gpu.backends) {
            const auto index = gpu::find_device(backend, gpu.filter, gpu.device);
            const auto device =
                index ? gpu::open_device(backend, {.index = *index, .pool_size = gpu.memory_pool}) : index.error();
            if (!finding.text.empty()) finding.text += "; ";
            if (device) {
                finding.weight = finding.text.empty() ? ok : advice;
                finding.text += fmt::format("uses {}: {}", gpu::name_of(backend), (*device)->traits().name);
                break;
            }
            finding.text += fmt::format("{}: {}", gpu::name_of(backend), device.error().message);
            if (finding.remedy.empty()) finding.remedy = device.error().hint;
        }
        findings.push_back(std::move(finding));
    }
}

}  // namespace executor::ctl
