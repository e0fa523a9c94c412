#include <executor/facade/coherent_buffer.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include "src/core/clock.hpp"
#include "src/placement/lease.hpp"
#include "src/support/failure.hpp"

namespace executor {
namespace {

placement::Lease lease_to_program(const std::shared_ptr<detail::Coherence>& buffer, BufferAccess access) {
    const auto admitted = buffer->admit({}, access, detail::Coherence::Cause::program);
    if (!admitted) fail(ExecutorErrorCode::TimedOut, admitted.error());
    return {buffer, {}, access};
}

}  // namespace

CoherentBuffer::CoherentBuffer(std::size_t bytes, const CoherentBufferConfig& config) {
    // More than the machine has would not fail here, but bring the out-of-memory killer.
    if (bytes == 0 || bytes / page_size() >= static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES))) {
        fail(ExecutorErrorCode::InvalidArgument,
             {fmt::format("a buffer cannot have {} bytes", bytes), "give at least 1, and less than the host has"});
    }
    if (config.timeout < Duration::zero())
        fail(ExecutorErrorCode::InvalidArgument,
             {"a buffer's timeout is negative", "give 0 to wait only for transfers"});
    coherence_ = std::make_shared<detail::Coherence>(
        bytes, CoherentBufferConfig{std::min(config.timeout, longest_wait), config.map_shared_memory});
}

std::shared_ptr<void> CoherentBuffer::open(BufferAccess access) const {
    const auto lease = std::make_shared<placement::Lease>(lease_to_program(coherence_, access));
    const auto data = lease->arrive();
    if (!data) fail(ExecutorErrorCode::DeviceError, data.error());
    return {lease, *data};
}

void CoherentBuffer::evict() const {
    const placement::Lease alone = lease_to_program(coherence_, BufferAccess::write);
    if (const auto data = coherence_->arrive({}, BufferAccess::read); !data)
        fail(ExecutorErrorCode::DeviceError, data.error());
    coherence_->drop_copies();
}

std::size_t CoherentBuffer::size() const noexcept { return coherence_->size(); }

CopyState CoherentBuffer::state(const std::string& gpu_executor) const { return coherence_->state(gpu_executor); }

CoherentBufferStats CoherentBuffer::get_stats() const { return coherence_->stats(); }

}  // namespace executor
